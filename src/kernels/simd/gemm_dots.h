#pragma once

// A product with so few columns that each output is a dot product.

#include "kernels/matmul/gemm_loops.h"
#include "kernels/simd/gemm_tile.h"
#include "kernels/simd/shuffle.h"

VIVACE_SIMD_BEGIN

// The dot products of `shared` with four others, in the first four lanes.
VIVACE_INLINE Vec FourDots(const float* shared, const float* const (&others)[4], int64_t depth) {
  Vec sums[4] = {};
  Vec odd_sums[4] = {};
  int64_t k = 0;
  for (; k + 2 * kLanes <= depth; k += 2 * kLanes) {
    const Vec even = Load(shared + k);
    const Vec odd = Load(shared + k + kLanes);
    VIVACE_UNROLL for (int i = 0; i < 4; ++i) {
      sums[i] = MulAdd(even, Load(others[i] + k), sums[i]);
      odd_sums[i] = MulAdd(odd, Load(others[i] + k + kLanes), odd_sums[i]);
    }
  }
  for (; k < depth; k += kLanes) {
    const FirstLanes lanes(std::min<int64_t>(kLanes, depth - k));
    const Vec x = lanes.Load(shared + k);
    VIVACE_UNROLL for (int i = 0; i < 4; ++i) {
      sums[i] = MulAdd(x, lanes.Load(others[i] + k), sums[i]);
    }
  }
  VIVACE_UNROLL for (int i = 0; i < 4; ++i) sums[i] += odd_sums[i];
  return SumEach(sums[0], sums[1], sums[2], sums[3]);
}

// Four rows at a time, column by column.
static VIVACE_NOINLINE void DotFourRows(const GemmBlock& block, int64_t end_row) {
  const int64_t stride = block.output_stride;
  for (int64_t row = 0; row < end_row; row += 4) {
    const float* rows[4];
    VIVACE_UNROLL for (int r = 0; r < 4; ++r) rows[r] = InputRow(block, row + r);
    for (int64_t column = 0; column < block.columns; ++column) {
      Vec y = FourDots(block.weights + column * block.weight_stride, rows, block.depth);
      const int64_t at = row * stride + column;
      if (block.bias) y += block.bias[column];
      if (const float* a = block.addend) {
        y += Vec{a[at], a[at + stride], a[at + 2 * stride], a[at + 3 * stride]};
      }
      y = Clamp(y, block.low, block.high);
      VIVACE_UNROLL for (int r = 0; r < 4; ++r) block.output[at + r * stride] = y[r];
    }
  }
}

// One row, four columns at a time.
VIVACE_INLINE void DotFourColumns(const GemmBlock& block, int64_t row) {
  for (int64_t column = 0; column < block.columns; column += 4) {
    const float* columns[4];
    VIVACE_UNROLL for (int c = 0; c < 4; ++c) {
      columns[c] = block.weights + std::min(column + c, block.columns - 1) * block.weight_stride;
    }
    Vec y = FourDots(InputRow(block, row), columns, block.depth);
    const FirstLanes lanes(std::min<int64_t>(4, block.columns - column));
    const int64_t at = row * block.output_stride + column;
    if (block.bias) y += lanes.Load(block.bias + column);
    if (block.addend) y += lanes.Load(block.addend + at);
    lanes.Store(Clamp(y, block.low, block.high), block.output + at);
  }
}

inline void MultiplyColumns(const GemmBlock& block) {
  int64_t row = block.rows & ~3;
  if (row > 0) DotFourRows(block, row);
  for (; row < block.rows; ++row) DotFourColumns(block, row);
}

VIVACE_SIMD_END
