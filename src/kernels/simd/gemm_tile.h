#pragma once

// How a tile of a GemmBlock starts and ends.

#include "kernels/matmul/gemm_loops.h"
#include "kernels/simd/math.h"
#include "kernels/simd/tile.h"

VIVACE_SIMD_BEGIN

VIVACE_INLINE const float* InputRow(const GemmBlock& block, int64_t row) {
  return block.input_rows ? block.input_rows[row] : block.input + row * block.input_stride;
}

// The tile whose corner is at `row` and `column`. Its last vector has the lanes of `last`.
template <int kRows, int kVectors, typename Lanes>
VIVACE_INLINE void StartTile(const GemmBlock& block, int64_t row, int64_t column, Lanes last,
                             Tile<kRows, kVectors>& tile) {
  VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
    const Vec bias = block.bias ? Load(block.bias + column + v * kLanes) : Vec{};
    VIVACE_UNROLL for (int r = 0; r < kRows; ++r) tile.sums[r][v] = bias;
  }
  if (block.addend == nullptr) return;
  const float* addend = block.addend + row * block.output_stride + column;
  VIVACE_UNROLL for (int r = 0; r < kRows; ++r, addend += block.output_stride) {
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
      tile.sums[r][v] +=
          v + 1 < kVectors ? Load(addend + v * kLanes) : last.Load(addend + v * kLanes);
    }
  }
}

template <int kRows, int kVectors, typename Lanes>
VIVACE_INLINE void StoreTile(const GemmBlock& block, int64_t row, int64_t column, Lanes last,
                             Tile<kRows, kVectors>& tile) {
  // A comparison takes a multiplier's turn, which a shallow product notices.
  if (block.low != -kInfinity) {
    tile.ForEach([low = Splat(block.low)](Vec& sum) VIVACE_LAMBDA { sum = AtLeast(sum, low); });
  }
  if (block.high != kInfinity) {
    tile.ForEach([high = Splat(block.high)](Vec& sum) VIVACE_LAMBDA { sum = AtMost(sum, high); });
  }
  const int64_t stride = block.output_stride;
  float* output = block.output + row * stride + column;
  VIVACE_UNROLL for (int r = 0; r < kRows; ++r, output += stride) {
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
      const Vec y = tile.sums[r][v];
      v + 1 < kVectors ? Store(y, output + v * kLanes) : last.Store(y, output + v * kLanes);
    }
  }
}

VIVACE_SIMD_END
