#include "kernels/product_loops.h"
#include "kernels/simd/product_tile.h"
#include "kernels/simd/shuffle.h"

VIVACE_SIMD_BEGIN
namespace {

VIVACE_INLINE const float* InputRow(const ProductBlock& block, int64_t row) {
  return block.input_rows ? block.input_rows[row] : block.input + row * block.input_stride;
}

// Rows and columns that are a whole number of tiles, except that the last vector may be partial.
// The tile's rows stay in the first-level cache while the strips stream past from the second.
template <int kRows, int kVectors>
VIVACE_NOINLINE void MultiplyTiles(const ProductBlock& block, int64_t first_row, int64_t end_row,
                                   int64_t first_strip, int64_t end_strip) {
  for (int64_t row = first_row; row < end_row; row += kRows) {
    const float* rows[kRows];
    VIVACE_UNROLL for (int r = 0; r < kRows; ++r) rows[r] = InputRow(block, row + r);
    for (int64_t strip = first_strip; strip < end_strip; strip += kVectors) {
      const int64_t column = strip * kLanes;
      const int64_t last_lanes = block.columns - column - (kVectors - 1) * kLanes;
      Tile<kRows, kVectors> tile;
      if (last_lanes >= kLanes) {
        StartTile(block, row, column, AllLanes(), tile);
      } else {
        StartTile(block, row, column, FirstLanes(last_lanes), tile);
      }
      tile.Accumulate(rows, block.depth, block.weights + strip * block.weight_stride,
                      block.weight_stride);
      if (last_lanes >= kLanes) {
        StoreTile(block, row, column, AllLanes(), tile);
      } else {
        StoreTile(block, row, column, FirstLanes(last_lanes), tile);
      }
    }
  }
}

// A tile needs registers for its sums, a vector of weights for each column, and one input.
constexpr int WidestTile(int rows) {
  return rows == 1 ? kAccumulators : std::min(4, (kRegisters - 1) / (rows + 1));
}

// Covers the strips from `first` on with the widest tiles that fit, then with narrower ones.
template <int kRows, int kVectors = WidestTile(kRows)>
VIVACE_INLINE void CoverStrips(const ProductBlock& block, int64_t first_row, int64_t end_row,
                               uint64_t first, uint64_t strips) {
  uint64_t end = strips - (strips - first) % kVectors;
  // A tile one vector wide loads as often as it multiplies: 2 + 2 is faster than 3 + 1.
  if (kRows > 1 && kVectors > 2 && strips - end == 1 && end > first) end -= kVectors;
  if (end > first) MultiplyTiles<kRows, kVectors>(block, first_row, end_row, first, end);
  if constexpr (kVectors > 1) {
    if (end == strips) return;
    CoverStrips<kRows, std::min(4, kVectors - 1)>(block, first_row, end_row, end, strips);
  }
}

// Covers the rows from `first` on with tiles of kRows, and returns the first that is left.
template <int kRows>
VIVACE_INLINE uint64_t CoverRows(const ProductBlock& block, uint64_t first, uint64_t strips) {
  const uint64_t end = block.rows - (block.rows - first) % kRows;
  if (end > first) CoverStrips<kRows>(block, first, end, 0, strips);
  return end;
}

// One strip so shallow that it stays in registers, where setting up tiles would cost more than the
// arithmetic.
template <int kDepth>
VIVACE_NOINLINE void MultiplyShallow(const ProductBlock& block) {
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

void MultiplyStrips(const ProductBlock& block) {
  static constexpr void (*kShallow[])(const ProductBlock&) = {
      MultiplyShallow<1>, MultiplyShallow<2>, MultiplyShallow<3>, MultiplyShallow<4>,
      MultiplyShallow<5>, MultiplyShallow<6>, MultiplyShallow<7>, MultiplyShallow<8>};
  if (block.columns > 0 && block.columns <= kLanes && block.depth > 0 &&
      block.depth <= std::ssize(kShallow) && !block.input_rows && !block.addend) {
    return kShallow[block.depth - 1](block);
  }
  const uint64_t strips = static_cast<uint64_t>(block.columns + kLanes - 1) / kLanes;
  uint64_t row = 0;
  if (block.rows > 1) {
    // With 16 registers, six rows leave room for two vectors, which an odd count does not suit.
    const bool tall = WidestTile(6) > 2 || strips % 2 == 0 || strips == 1;
    if (tall && block.rows != 8) row = CoverRows<6>(block, row, strips);
    row = CoverRows<4>(block, row, strips);
    row = CoverRows<2>(block, row, strips);
  }
  CoverRows<1>(block, row, strips);
}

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
VIVACE_NOINLINE void DotFourRows(const ProductBlock& block, int64_t end_row) {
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
VIVACE_INLINE void DotFourColumns(const ProductBlock& block, int64_t row) {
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

void MultiplyColumns(const ProductBlock& block) {
  int64_t row = block.rows & ~3;
  if (row > 0) DotFourRows(block, row);
  for (; row < block.rows; ++row) DotFourColumns(block, row);
}

// The columns of `from` are contiguous.
void PackTransposed(MatrixView from, int64_t depth, int64_t columns, float* to,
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

void PackStrips(MatrixView from, int64_t depth, int64_t columns, float* to, int64_t strip_stride) {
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

constexpr ProductLoops kLoops = {kLanes, WidestTile(6), MultiplyStrips, MultiplyColumns,
                                 PackStrips};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(ProductLoops)
