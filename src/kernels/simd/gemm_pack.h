#pragma once

// Lays a matrix out in strips.

#include "kernels/matmul/gemm_loops.h"
#include "kernels/simd/shuffle.h"

VIVACE_SIMD_BEGIN

// The columns of `from` are contiguous.
inline void PackTransposed(MatrixView from, int64_t depth, int64_t columns, float* to,
                           int64_t strip_stride) {
  for (int64_t column = 0; column < columns; column += kLanes, to += strip_stride) {
    const int64_t count = std::min<int64_t>(kLanes, columns - column);
    const float* sources[kLanes];
    for (int i = 0; i < kLanes; ++i) {
      sources[i] = from.data + (column + (i < count ? i : 0)) * from.column_stride;
    }
    if (count < kLanes) std::memset(to, 0, depth * sizeof(Vec));
    TransposeRows(sources, depth, FirstLanes(count), to, kLanes);
  }
}

inline void PackStrips(MatrixView from, int64_t depth, int64_t columns, float* to,
                       int64_t strip_stride) {
  if (from.row_stride == 1 && from.column_stride != 1) {
    return PackTransposed(from, depth, columns, to, strip_stride);
  }
  // A band of rows at a time, so that every cache line read is used up before it is evicted.
  constexpr int64_t kBand = 16;
  for (int64_t band = 0; band < depth; band += kBand) {
    const int64_t end = std::min(depth, band + kBand);
    for (int64_t column = 0; column < columns; column += kLanes) {
      const int64_t count = std::min<int64_t>(kLanes, columns - column);
      const FirstLanes lanes(count);
      float* strip = to + column / kLanes * strip_stride;
      for (int64_t k = band; k < end; ++k) {
        const float* source = from.data + k * from.row_stride + column * from.column_stride;
        float* target = strip + k * kLanes;
        if (from.column_stride == 1) {
          Store(lanes.Load(source), target);
        } else {
          Store(Vec{}, target);
          for (int64_t i = 0; i < count; ++i) target[i] = source[i * from.column_stride];
        }
      }
    }
  }
}

VIVACE_SIMD_END
