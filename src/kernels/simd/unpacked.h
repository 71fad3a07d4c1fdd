#pragma once

// Products of one row with a matrix that is read where it lies, since packing it would cost more.

#include "kernels/matmul/gemm_loops.h"
#include "kernels/simd/gemm_dots.h"
#include "kernels/simd/vector.h"

VIVACE_SIMD_BEGIN

template <int kVectors, typename Lanes>
VIVACE_INLINE void CombineRows(const float* x, const float* rows, int64_t stride, int64_t depth,
                               Lanes lanes, float* y) {
  Vec even[kVectors] = {};
  Vec odd[kVectors] = {};
  const auto add = [&](int64_t k, Vec* sums) VIVACE_LAMBDA {
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
      sums[v] = MulAdd(Splat(x[k]), lanes.Load(rows + k * stride + v * kLanes), sums[v]);
    }
  };
  for (int64_t k = 0; k + 1 < depth; k += 2) {
    add(k, even);
    add(k + 1, odd);
  }
  if (depth % 2 != 0) add(depth - 1, even);
  VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) lanes.Store(even[v] + odd[v], y + v * kLanes);
}

// y = x * matrix, which is [depth, columns] and has a stride of 1 one way or the other.
inline void MultiplyRow(const float* x, MatrixView matrix, int64_t depth, int64_t columns,
                        float* y) {
  if (matrix.column_stride != 1) {
    return DotFourColumns({.rows = 1,
                           .depth = depth,
                           .columns = columns,
                           .input = x,
                           .weights = matrix.data,
                           .weight_stride = matrix.column_stride,
                           .output = y,
                           .output_stride = 0},
                          0);
  }
  int64_t i = 0;
  for (; i + 4 * kLanes <= columns; i += 4 * kLanes) {
    CombineRows<4>(x, matrix.data + i, matrix.row_stride, depth, AllLanes(), y + i);
  }
  ForEachVector(columns - i, [&](int64_t j, auto lanes) VIVACE_LAMBDA {
    CombineRows<1>(x, matrix.data + i + j, matrix.row_stride, depth, lanes, y + i + j);
  });
}

VIVACE_SIMD_END
