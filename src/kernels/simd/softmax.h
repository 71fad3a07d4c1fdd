#pragma once

// Folds along a row, and the softmax that is made of them.

#include "kernels/simd/math.h"
#include "kernels/simd/shuffle.h"

VIVACE_SIMD_BEGIN

// Cheaper, for where a NaN reaches the result by another way.
struct LargerOrAny {
  static constexpr float kIdentity = -kInfinity;
  VIVACE_INLINE Vec operator()(Vec a, Vec b) const { return AtLeast(a, b); }
};

// Combines `term(i, lanes)` over `count` elements, and leaves the result in every lane.
template <typename Combine, typename Term>
VIVACE_INLINE Vec FoldRow(int64_t count, const Term& term) {
  constexpr int kChains = 4;
  const Combine combine;
  const Vec identity = Splat(Combine::kIdentity);
  Vec total = identity;
  int64_t i = 0;
  if (count >= kChains * kLanes) {
    Vec chains[kChains] = {identity, identity, identity, identity};
    for (; i + kChains * kLanes <= count; i += kChains * kLanes) {
      VIVACE_UNROLL for (int c = 0; c < kChains; ++c) {
        chains[c] = combine(chains[c], term(i + c * kLanes, AllLanes()));
      }
    }
    total = combine(combine(chains[0], chains[1]), combine(chains[2], chains[3]));
  }
  ForEachVector(count - i, [&](int64_t j, auto lanes) VIVACE_LAMBDA {
    total = combine(total, lanes.Select(term(i + j, lanes), identity));
  });
  return Fold(total, combine);
}

template <typename Combine>
VIVACE_INLINE Vec FoldRow(const float* x, int64_t count) {
  return FoldRow<Combine>(count,
                          [x](int64_t i, auto lanes) VIVACE_LAMBDA { return lanes.Load(x + i); });
}

// A few classes, in one register.
inline void ShortSoftmax(const float* x, int64_t rows, int64_t columns, float* y) {
  const FirstLanes lanes(columns);
  for (int64_t row = 0; row < rows; ++row, x += columns, y += columns) {
    const Vec values = lanes.Select(lanes.Load(x), Splat(-kInfinity));
    const Vec e = BoundedExp(values - Fold(values, LargerOrAny()));
    lanes.Store(e / Fold(e, Plus()), y);
  }
}

inline void Softmax(const float* x, int64_t rows, int64_t columns, float* y) {
  if (columns <= kLanes) return ShortSoftmax(x, rows, columns, y);
  for (int64_t row = 0; row < rows; ++row, x += columns, y += columns) {
    const Vec largest = FoldRow<LargerOrAny>(x, columns);
    const Vec scale = 1 / FoldRow<Plus>(columns, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
                        const Vec e = BoundedExp(lanes.Load(x + i) - largest);
                        lanes.Store(e, y + i);
                        return e;
                      });
    ForEachVector(columns, [&](int64_t i, auto lanes)
                               VIVACE_LAMBDA { lanes.Store(lanes.Load(y + i) * scale, y + i); });
  }
}

VIVACE_SIMD_END
