#pragma once

// Moving values between lanes.

#include "kernels/simd/vector.h"

VIVACE_SIMD_BEGIN

// Lane i of the result is lane kSource(i) of `a` followed by `b`.
template <int (*kSource)(int), int... kLane>
VIVACE_INLINE Vec Shuffle(Vec a, Vec b, std::integer_sequence<int, kLane...>) {
  return __builtin_shufflevector(a, b, std::integral_constant<int, kSource(kLane)>::value...);
}
template <int (*kSource)(int)>
VIVACE_INLINE Vec Shuffle(Vec a, Vec b) {
  return Shuffle<kSource>(a, b, std::make_integer_sequence<int, kLanes>());
}

// Within each group of four lanes, which is the cheap kind of shuffle: a0 a2 b0 b2 for kOdd = 0,
// and a1 a3 b1 b3 for kOdd = 1.
template <int kOdd>
constexpr int Alternate(int lane) {
  return lane / 4 * 4 + lane % 2 * 2 + kOdd + (lane % 4 < 2 ? 0 : kLanes);
}
template <int kDistance>
constexpr int Swapped(int lane) {
  return lane ^ kDistance;
}

// Combines the lanes of `x` that are a multiple of kLast apart, leaving the result in each of them.
template <int kLast = 1, int kDistance = kLanes / 2, typename Combine>
VIVACE_INLINE Vec Fold(Vec x, const Combine& combine) {
  if constexpr (kDistance < kLast) {
    return x;
  } else {
    return Fold<kLast, kDistance / 2>(combine(x, Shuffle<Swapped<kDistance>>(x, x)), combine);
  }
}

struct Plus {
  static constexpr float kIdentity = 0;
  VIVACE_INLINE Vec operator()(Vec a, Vec b) const { return a + b; }
};

VIVACE_INLINE Vec AddPairs(Vec a, Vec b) {
  return Shuffle<Alternate<0>>(a, b) + Shuffle<Alternate<1>>(a, b);
}

// The sums of the lanes of four vectors, in the first four lanes.
VIVACE_INLINE Vec SumEach(Vec a, Vec b, Vec c, Vec d) {
  return Fold<4>(AddPairs(AddPairs(a, b), AddPairs(c, d)), Plus());
}

// Turns kLanes rows of `columns` floats into one vector for each column, stored `stride` apart.
template <typename Lanes>
VIVACE_INLINE void TransposeRows(const float* const* rows, int64_t columns, Lanes lanes, float* to,
                                 int64_t stride) {
  if (columns < 4) {
    for (int64_t column = 0; column < columns; ++column) {
      float values[kLanes];
      for (int i = 0; i < kLanes; ++i) std::memcpy(values + i, rows[i] + column, sizeof(float));
      lanes.Store(Load(values), to + column * stride);
    }
    return;
  }
  // A copy, so that the stores below cannot be taken to change the pointers.
  const float* from[kLanes];
  VIVACE_UNROLL for (int i = 0; i < kLanes; ++i) from[i] = rows[i];
  for (int64_t next = 0; next < columns; next += 4) {
    // The loads do the crossing between groups of four lanes. The last may overlap the one before.
    const int64_t column = std::min(next, columns - 4);
    const Vec a = LoadQuads(from, column), b = LoadQuads(from + 1, column);
    const Vec c = LoadQuads(from + 2, column), d = LoadQuads(from + 3, column);
    const Vec ab_even = Shuffle<Alternate<0>>(a, b), ab_odd = Shuffle<Alternate<1>>(a, b);
    const Vec cd_even = Shuffle<Alternate<0>>(c, d), cd_odd = Shuffle<Alternate<1>>(c, d);
    float* target = to + column * stride;
    lanes.Store(Shuffle<Alternate<0>>(ab_even, cd_even), target);
    lanes.Store(Shuffle<Alternate<0>>(ab_odd, cd_odd), target + stride);
    lanes.Store(Shuffle<Alternate<1>>(ab_even, cd_even), target + 2 * stride);
    lanes.Store(Shuffle<Alternate<1>>(ab_odd, cd_odd), target + 3 * stride);
  }
}

// Writes the columns of `x`, [rows, columns], as the rows of `y`.
inline void Transpose(const float* x, int64_t x_stride, int64_t rows, int64_t columns, float* y,
                      int64_t y_stride) {
  for (int64_t row = 0; row < rows; row += kLanes) {
    const int64_t count = std::min<int64_t>(kLanes, rows - row);
    const float* sources[kLanes];
    for (int i = 0; i < kLanes; ++i) sources[i] = x + (row + (i < count ? i : 0)) * x_stride;
    if (count == kLanes) {
      TransposeRows(sources, columns, AllLanes(), y + row, y_stride);
    } else {
      TransposeRows(sources, columns, FirstLanes(count), y + row, y_stride);
    }
  }
}

VIVACE_SIMD_END
