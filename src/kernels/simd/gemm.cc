#include "kernels/matmul/gemm_loops.h"
#include "kernels/simd/gemm_dots.h"
#include "kernels/simd/gemm_pack.h"
#include "kernels/simd/gemm_tile.h"

VIVACE_SIMD_BEGIN
namespace {

// Computes the tile whose corner is at `row` and `strip`. `accumulate(tile, rows)` adds the
// products.
template <int kRows, int kVectors, typename Accumulate>
VIVACE_INLINE void MultiplyTile(const GemmBlock& block, int64_t row, int64_t strip,
                                const Accumulate& accumulate) {
  const int64_t column = strip * kLanes;
  const int64_t last_lanes = block.columns - column - (kVectors - 1) * kLanes;
  const float* rows[kRows];
  VIVACE_UNROLL for (int r = 0; r < kRows; ++r) rows[r] = InputRow(block, row + r);
  Tile<kRows, kVectors> tile;
  if (last_lanes >= kLanes) {
    StartTile(block, row, column, AllLanes(), tile);
  } else {
    StartTile(block, row, column, FirstLanes(last_lanes), tile);
  }
  accumulate(tile, rows);
  if (last_lanes >= kLanes) {
    StoreTile(block, row, column, AllLanes(), tile);
  } else {
    StoreTile(block, row, column, FirstLanes(last_lanes), tile);
  }
}

// Strips that the tiles above each other fetch between them, a part each.
struct Ahead {
  const float* strip;
  int64_t strips;
  int64_t offset = 0;
};

// Tiles from `row` down to `end`. Their strips stay in the first-level cache while the rows stream
// past, and the next ones arrive: a model's weights are rarely still in cache from its last call.
template <int kRows, int kVectors>
VIVACE_NOINLINE void MultiplyDown(const GemmBlock& block, int64_t row, int64_t end, int64_t strip,
                                  Ahead& ahead) {
  const float* weights = block.weights + strip * block.weight_stride;
  const int64_t part = block.depth * (Tile<kRows, kVectors>::kFetchedPerStep / sizeof(float));
  for (; row < end; row += kRows) {
    const float* fetched = weights;
    if (ahead.strips > 0) {
      fetched = ahead.strip + ahead.offset;
      ahead.offset += part;
      if (ahead.offset >= block.depth * kLanes) {
        ahead = {ahead.strip + block.weight_stride, ahead.strips - 1};
      }
    }
    MultiplyTile<kRows, kVectors>(block, row, strip, [&](auto& tile, auto& rows) VIVACE_LAMBDA {
      if (block.depth == 0) return;
      tile.AccumulateInOrder(rows, block.depth, weights, block.weight_stride, fetched);
    });
  }
}

// A tile needs registers for its sums, a vector of weights for each column, and one input.
constexpr int TallestTile(int vectors) { return std::min(6, (kRegisters - 1) / vectors - 1); }
constexpr int kTileStrips = TallestTile(4) == 6 ? 4 : 2;

// Covers the rows from `row` on with tiles of nearly equal heights, so that none is too low to keep
// the multipliers busy.
template <int kVectors, int kRows = TallestTile(kVectors)>
VIVACE_INLINE void CoverRows(const GemmBlock& block, int64_t row, int64_t tiles, int64_t strip,
                             Ahead& ahead) {
  const int64_t tall = block.rows - row - tiles * (kRows - 1);
  if (tall > 0) {
    MultiplyDown<kRows, kVectors>(block, row, row + tall * kRows, strip, ahead);
    row += tall * kRows;
    tiles -= tall;
  }
  if constexpr (kRows > 2) {
    if (tiles > 0) CoverRows<kVectors, kRows - 1>(block, row, tiles, strip, ahead);
  }
}

template <int kVectors>
void MultiplyTall(const GemmBlock& block, int64_t strip, int64_t strips) {
  const int64_t next = strip + kVectors;
  Ahead ahead = {block.weights + next * block.weight_stride,
                 std::min<int64_t>(strips - next, kTileStrips)};
  if (next == strips && block.next_weights) ahead = {block.next_weights, kTileStrips};
  constexpr int kRows = TallestTile(kVectors);
  CoverRows<kVectors>(block, 0, (block.rows + kRows - 1) / kRows, strip, ahead);
}

void MultiplyManyRows(const GemmBlock& block, int64_t strips) {
  int64_t strip = 0;
  // A tile one vector wide loads as often as it multiplies, so the last tiles avoid it.
  for (; strips - strip >= kTileStrips && strips - strip != kTileStrips + 1; strip += kTileStrips) {
    MultiplyTall<kTileStrips>(block, strip, strips);
  }
  if (strips - strip >= 3) {
    MultiplyTall<3>(block, strip, strips);
    strip += 3;
  }
  if (strips - strip == 2) MultiplyTall<2>(block, strip, strips);
  if (strips - strip == 1) MultiplyTall<1>(block, strip, strips);
}

// Tiles side by side, for rows so few that each weight is used by one tile alone.
template <int kRows, int kVectors>
VIVACE_NOINLINE void MultiplyAcross(const GemmBlock& block, int64_t strip, int64_t end) {
  for (; strip < end; strip += kVectors) {
    MultiplyTile<kRows, kVectors>(block, 0, strip, [&](auto& tile, auto& rows) VIVACE_LAMBDA {
      tile.Accumulate(rows, block.depth, block.weights + strip * block.weight_stride,
                      block.weight_stride);
    });
  }
}

// Covers the strips from `first` on with the widest tiles that fit, then with narrower ones.
template <int kRows, int kVectors = kAccumulators / kRows>
VIVACE_INLINE void MultiplyFewRows(const GemmBlock& block, uint64_t first, uint64_t strips) {
  const uint64_t end = strips - (strips - first) % kVectors;
  if (end > first) MultiplyAcross<kRows, kVectors>(block, first, end);
  if constexpr (kVectors > 1) {
    if (end < strips) MultiplyFewRows<kRows, std::min(4, kVectors - 1)>(block, end, strips);
  }
}

// One strip so shallow that it stays in registers, where setting up tiles would cost more than the
// arithmetic.
template <int kDepth>
VIVACE_NOINLINE void MultiplyShallow(const GemmBlock& block) {
  Vec weights[kDepth];
  VIVACE_UNROLL for (int k = 0; k < kDepth; ++k) weights[k] = Load(block.weights + k * kLanes);
  const Vec bias = block.bias ? Load(block.bias) : Vec{};
  const Vec low = Splat(block.low);
  const Vec high = Splat(block.high);
  const int64_t input_stride = block.input_stride;
  const int64_t output_stride = block.output_stride;
  const float* x = block.input;
  float* y = block.output;
  const auto next_row = [&](auto lanes) VIVACE_LAMBDA {
    Vec sum = bias;
    VIVACE_UNROLL for (int k = 0; k < kDepth; ++k) sum = MulAdd(Splat(x[k]), weights[k], sum);
    lanes.Store(Clamp(sum, low, high), y);
    x += input_stride;
    y += output_stride;
  };
  // In a dense output, a whole vector only spills into rows that are still to be written.
  const float* end = y + block.rows * output_stride;
  if (output_stride == block.columns) {
    while (end - y >= kLanes) next_row(AllLanes());
  }
  const FirstLanes lanes(block.columns);
  while (y != end) next_row(lanes);
}

void MultiplyStrips(const GemmBlock& block) {
  static constexpr void (*kShallow[])(const GemmBlock&) = {
      MultiplyShallow<1>, MultiplyShallow<2>, MultiplyShallow<3>, MultiplyShallow<4>,
      MultiplyShallow<5>, MultiplyShallow<6>, MultiplyShallow<7>, MultiplyShallow<8>};
  if (block.columns > 0 && block.columns <= kLanes && block.depth > 0 &&
      block.depth <= std::ssize(kShallow) && !block.input_rows && !block.addend) {
    return kShallow[block.depth - 1](block);
  }
  const uint64_t strips = static_cast<uint64_t>(block.columns + kLanes - 1) / kLanes;
  static_assert(kRowsSummedInOrder == 3);
  if (block.rows == 1) return MultiplyFewRows<1>(block, 0, strips);
  if (block.rows == 2) return MultiplyFewRows<2>(block, 0, strips);
  if (block.rows > 0) MultiplyManyRows(block, strips);
}

constexpr GemmLoops kLoops = {kLanes, kTileStrips, MultiplyStrips, MultiplyColumns, PackStrips};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(GemmLoops)
