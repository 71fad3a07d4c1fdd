#include "kernels/conv/direct_loops.h"
#include "kernels/simd/gemm_tile.h"
#include "kernels/simd/shuffle.h"

VIVACE_SIMD_BEGIN
namespace {

// Tiles from `first_row` up to `end_row`, for kVectors strips.
template <int kRows, int kVectors>
VIVACE_NOINLINE void MultiplyTiles(const GemmBlock& block, Segments segments, int64_t first_row,
                                   int64_t end_row, int64_t strip) {
  const int64_t column = strip * kLanes;
  const int64_t last_lanes = block.columns - column - (kVectors - 1) * kLanes;
  for (int64_t row = first_row; row < end_row; row += kRows) {
    Tile<kRows, kVectors> tile;
    StartTile(block, row, column, FirstLanes(std::min<int64_t>(last_lanes, kLanes)), tile);
    const float* weights = block.weights + strip * block.weight_stride;
    const float* rows[kRows];
    VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
      rows[r] = Opaque(block.input + (row + r) * block.input_stride);
    }
    for (int64_t i = 0; i < segments.count; ++i, weights += block.depth * kLanes) {
      tile.Accumulate(rows, block.depth, weights, block.weight_stride);
      VIVACE_UNROLL for (int r = 0; r < kRows; ++r) rows[r] = Opaque(rows[r] + segments.stride);
    }
    if (last_lanes >= kLanes) {
      StoreTile(block, row, column, AllLanes(), tile);
    } else {
      StoreTile(block, row, column, FirstLanes(last_lanes), tile);
    }
  }
}

// As tall as the registers allow. The rows left over go in fours, overlapping those before.
template <int kVectors>
void CoverRows(const GemmBlock& block, Segments segments, int64_t strip) {
  constexpr int kRows = kVectors == 1 ? kAccumulators : 7 * kVectors < kRegisters ? 6 : 4;
  if (block.rows < 4) return MultiplyTiles<1, kVectors>(block, segments, 0, block.rows, strip);
  int64_t row = block.rows - block.rows % kRows;
  MultiplyTiles<kRows, kVectors>(block, segments, 0, row, strip);
  if (row == block.rows) return;
  if (block.rows - row > 4) {
    MultiplyTiles<4, kVectors>(block, segments, row, row + 4, strip);
  }
  MultiplyTiles<4, kVectors>(block, segments, block.rows - 4, block.rows, strip);
}

void MultiplyStrips(const GemmBlock& block, Segments segments) {
  const int64_t strips = (block.columns + kLanes - 1) / kLanes;
  for (int64_t strip = 0; strip < strips; strip += 2) {
    if (strips - strip == 1) return CoverRows<1>(block, segments, strip);
    if (strips - strip == 3) return CoverRows<3>(block, segments, strip);
    CoverRows<2>(block, segments, strip);
  }
}

// Dot products of four rows with kColumns columns. Rows past the last repeat it.
template <int kColumns>
VIVACE_NOINLINE void MultiplyDots(const GemmBlock& block, Segments segments, int64_t column) {
  const int64_t depth = block.depth;
  for (int64_t row = 0; row < block.rows; row += 4) {
    const int64_t count = std::min<int64_t>(block.rows - row, 4);
    const float* rows[4];
    VIVACE_UNROLL for (int r = 0; r < 4; ++r) {
      rows[r] = block.input + (row + std::min<int64_t>(r, count - 1)) * block.input_stride;
    }
    Vec sums[kColumns][4] = {};
    const float* weights = block.weights + column * block.weight_stride;
    for (int64_t i = 0; i < segments.count; ++i, weights += depth) {
      ForEachVector(depth, [&](int64_t k, auto lanes) VIVACE_LAMBDA {
        Vec factors[kColumns];
        VIVACE_UNROLL for (int c = 0; c < kColumns; ++c) {
          factors[c] = lanes.Load(weights + c * block.weight_stride + k);
        }
        VIVACE_UNROLL for (int r = 0; r < 4; ++r) {
          const Vec x = InRegister(lanes.Load(rows[r] + k));
          VIVACE_UNROLL for (int c = 0; c < kColumns; ++c) {
            sums[c][r] = MulAdd(x, factors[c], sums[c][r]);
          }
        }
      });
      VIVACE_UNROLL for (int r = 0; r < 4; ++r) rows[r] += segments.stride;
    }
    VIVACE_UNROLL for (int c = 0; c < kColumns; ++c) {
      Vec y = SumEach(sums[c][0], sums[c][1], sums[c][2], sums[c][3]);
      if (block.bias) y += block.bias[column + c];
      const auto at = [&](int64_t r) VIVACE_LAMBDA {
        return (row + std::min(r, count - 1)) * block.output_stride + column + c;
      };
      if (const float* a = block.addend) y += Vec{a[at(0)], a[at(1)], a[at(2)], a[at(3)]};
      y = Clamp(y, block.low, block.high);
      VIVACE_UNROLL for (int r = 0; r < 4; ++r) block.output[at(r)] = y[r];
    }
  }
}

void MultiplyColumns(const GemmBlock& block, Segments segments) {
  for (int64_t column = 0; column < block.columns; column += 2) {
    if (block.columns - column == 1) return MultiplyDots<1>(block, segments, column);
    if (block.columns - column == 3) return MultiplyDots<3>(block, segments, column);
    MultiplyDots<2>(block, segments, column);
  }
}

constexpr DirectLoops kLoops = {kLanes, MultiplyStrips, MultiplyColumns};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(DirectLoops)
