#include "kernels/quantized/dynamic_loops.h"
#include "kernels/simd/integer.h"
#include "kernels/simd/math.h"

VIVACE_SIMD_BEGIN
namespace {

constexpr int kVectors = kRegisters / 8;
constexpr int kGroup = kVectors * kLanes;

float RoundRow(const float* from, int64_t count, float limit, int16_t* to) {
  // Magnitudes are in the order of their bits, with NaN above infinity.
  Ints top = {};
  ForEachVector(count, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    const auto magnitude = As<Ints>(ToBits(lanes.Load(from + i)) & INT32_MAX);
    top = top > magnitude ? top : magnitude;
  });
  const auto largest = As<float>(MaxOfLanes(top));
  const float step = largest < kInfinity ? std::max(largest, 1e-30F) / limit
                                         : std::numeric_limits<float>::quiet_NaN();
  const Vec factor = Splat(1 / step);
  ForEachVector(count, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    StoreAsShorts(RoundToInts(lanes.Load(from + i) * factor), to + i);
  });
  return step;
}

template <int kRows>
VIVACE_INLINE void StoreSums(const DynamicBlock& block, int64_t row, int64_t column,
                             const Bits (&sums)[kRows][kVectors]) {
  VIVACE_UNROLL for (int v = 0; v < kVectors; ++v, column += kLanes) {
    const auto store = [&](auto lanes) VIVACE_LAMBDA {
      int64_t at = row * block.output_stride + column;
      VIVACE_UNROLL for (int r = 0; r < kRows; ++r, at += block.output_stride) {
        Vec y = MulAdd(ToFloats(sums[r][v]) * Load(block.column_scales + column),
                       Splat(block.row_scales[row + r]), Load(block.bias + column));
        if (block.addend) y += lanes.Load(block.addend + at);
        lanes.Store(Clamp(y, block.low, block.high), block.output + at);
      }
    };
    if (block.columns - column >= kLanes) {
      store(AllLanes());
    } else if (block.columns > column) {
      store(FirstLanes(block.columns - column));
    }
  }
}

// Covers one group of columns from `row` down, and returns the first row that is left.
template <int kRows>
VIVACE_NOINLINE int64_t MultiplyTiles(const DynamicBlock& block, int64_t row, int64_t column) {
  const int8_t* weights_end = block.weights + (column + kGroup) * block.pairs * 2;
  for (; row + kRows <= block.rows; row += kRows) {
    const char* ends[kRows];
    VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
      const int16_t* end = block.panel + (row + r) * block.panel_stride + 2 * block.pairs;
      ends[r] = Opaque(reinterpret_cast<const char*>(end));
    }
    Bits sums[kRows][kVectors] = {};
    // One index, in bytes of the panel, serves every address.
    for (int64_t i = -4 * block.pairs; i != 0; i += 4) {
      asm("" : "+r"(i));
      Bits weights[kVectors];
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
        weights[v] = LoadWidened(weights_end + i * (kGroup / 2) + v * 2 * kLanes);
      }
      VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
        const Bits x = LoadAs<uint32_t>(ends[r] + i) + Bits{};
        VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
          sums[r][v] = DotPairs(sums[r][v], x, weights[v]);
        }
      }
    }
    StoreSums(block, row, column, sums);
  }
  return row;
}

void Multiply(const DynamicBlock& block) {
  for (int64_t column = 0; column < block.columns; column += kGroup) {
    int64_t row = 0;
    if (block.rows >= 6) row = MultiplyTiles<6>(block, row, column);
    if (block.rows - row >= 2) row = MultiplyTiles<2>(block, row, column);
    if (block.rows > row) MultiplyTiles<1>(block, row, column);
  }
}

constexpr DynamicLoops kLoops = {kGroup, RoundRow, Multiply};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(DynamicLoops)
