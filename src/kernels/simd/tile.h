#pragma once

// The innermost loop of every matrix product.

#include <bit>

#include "kernels/simd/vector.h"

VIVACE_SIMD_BEGIN

// Two FMA ports with a latency of four need eight sums in flight.
inline constexpr int kAccumulators = 8;

// kRows by kVectors vectors of sums, held in registers. A strip's vectors are kStep floats apart.
template <int kRows, int kVectors, int kStep = kLanes>
struct Tile {
  Vec sums[kRows][kVectors];

  // Adds the product of `depth` elements of each row and kVectors strips of weights.
  VIVACE_INLINE void Accumulate(const float* const (&rows)[kRows], int64_t depth,
                                const float* strips, int64_t strip_stride) {
    int64_t k = 0;
    if constexpr (kPhases > 1) {
      Tile others[kPhases - 1] = {};
      for (; k + kPhases <= depth; k += kPhases) {
        Step(rows, k, strips, strip_stride);
        VIVACE_UNROLL for (int p = 1; p < kPhases; ++p) {
          others[p - 1].Step(rows, k + p, strips, strip_stride);
        }
      }
      VIVACE_UNROLL for (int p = 1; p < kPhases; ++p) Add(others[p - 1]);
    }
    for (; k < depth; ++k) Step(rows, k, strips, strip_stride);
  }

  // The same in the order of depth, for a depth above zero. Meanwhile it fetches kFetchedPerStep
  // bytes for each step, from `ahead` on, into the second-level cache.
  //
  // One index, counting up to zero, serves every address. That keeps the loop short, which matters
  // when the core's decoder is shared with another thread.
  static constexpr int kFetchedPerStep = std::min<int>(std::bit_floor(1U * kVectors * kLanes), 64);
  VIVACE_INLINE void AccumulateInOrder(const float* const (&rows)[kRows], int64_t depth,
                                       const float* strips, int64_t strip_stride,
                                       const float* ahead) {
    const auto end = [&](const float* start, int64_t floats) VIVACE_LAMBDA {
      return Opaque(reinterpret_cast<const char*>(start + depth * floats));
    };
    const auto at = [](const char* bytes)
                        VIVACE_LAMBDA { return reinterpret_cast<const float*>(bytes); };
    constexpr int kAheadStep = kFetchedPerStep / sizeof(float);
    const char* ahead_end = end(ahead, kAheadStep);
    const char* row_ends[kRows];
    const char* strip_ends[kVectors];
    VIVACE_UNROLL for (int r = 0; r < kRows; ++r) row_ends[r] = end(rows[r], 1);
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
      strip_ends[v] = end(strips + v * strip_stride, kStep);
    }
    int64_t i = -depth * int64_t{sizeof(float)};
    do {
      asm("" : "+r"(i));
      __builtin_prefetch(ahead_end + i * kAheadStep, 0, 2);
      Vec weights[kVectors];
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
        weights[v] = Load(at(strip_ends[v] + i * kStep));
      }
      VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
        const Vec x = Splat(*at(row_ends[r] + i));
        VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
          sums[r][v] = MulAdd(x, weights[v], sums[r][v]);
        }
      }
      i += sizeof(float);
    } while (i != 0);
  }

  template <typename Visit>
  VIVACE_INLINE void ForEach(const Visit& visit) {
    VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) visit(sums[r][v]);
    }
  }

 private:
  // A small tile deals its steps out to several copies, to have enough sums in flight.
  static constexpr int kPhases = std::clamp(kAccumulators / (kRows * kVectors), 1, 4);

  VIVACE_INLINE void Step(const float* const (&rows)[kRows], int64_t k, const float* strips,
                          int64_t strip_stride) {
    Vec weights[kVectors];
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
      weights[v] = Load(strips + v * strip_stride + k * kStep);
    }
    VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
      const Vec x = Splat(rows[r][k]);
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = MulAdd(x, weights[v], sums[r][v]);
      }
    }
  }

  VIVACE_INLINE void Add(const Tile& other) {
    VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] += other.sums[r][v];
    }
  }
};

VIVACE_SIMD_END
