#include "kernels/quantized/dynamic_loops.h"
#include "kernels/simd/integer.h"
#include "kernels/simd/math.h"

VIVACE_SIMD_BEGIN
namespace {

using Shorts = VectorOf<int16_t, 2 * kLanes>::Type;

constexpr int kVectors = kRegisters / 8;
constexpr int kGroup = kVectors * kLanes;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// NaN if any element is not finite. Never so small that its reciprocal overflows.
VIVACE_INLINE float LargestMagnitude(const float* from, int64_t count) {
  // Magnitudes are in the order of their bits, with NaN above infinity.
  Ints top = {};
  ForEachVector(count, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    const auto magnitude = As<Ints>(ToBits(lanes.Load(from + i)) & INT32_MAX);
    top = top > magnitude ? top : magnitude;
  });
  const auto largest = As<float>(MaxOfLanes(top));
  return largest < kInfinity ? std::max(largest, 1e-30F) : kNan;
}

VIVACE_INLINE void StoreRounded(const float* from, int64_t count, float step, int16_t* to) {
  const Vec factor = Splat(1 / step);
  ForEachVector(count, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    StoreAsShorts(RoundToInts(lanes.Load(from + i) * factor), to + i);
  });
}

// Whether a row that spans `span` is of whole numbers, within `limit`. Such a row is kept exact: a
// layer that Keras quantized has rounded it already.
VIVACE_INLINE bool IsWhole(const float* from, int64_t count, float span, float limit) {
  if (!(span <= limit) || span != static_cast<float>(static_cast<int32_t>(span))) return false;
  Ints fractions = {};
  ForEachVector(count, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    const Vec x = lanes.Load(from + i);
    fractions |= As<Ints>(ToBits(x - ToFloats(RoundToInts(x))) & INT32_MAX);
  });
  return MaxOfLanes(fractions) == 0;
}

RowCoding RoundToShorts(const float* from, int64_t count, float limit, std::byte* to) {
  const float largest = LargestMagnitude(from, count);
  const float step = IsWhole(from, count, largest, limit) ? 1 : largest / limit;
  StoreRounded(from, count, step, reinterpret_cast<int16_t*>(to));
  return {step, 0};
}

float RoundWeights(const float* from, int64_t count, int16_t* to) {
  const auto step = As<float>(As<uint32_t>(LargestMagnitude(from, count) / 127) & ~0xffU);
  StoreRounded(from, count, step, to);
  return step;
}

// To 256 steps from the lowest element to the highest, one of which is zero, as LiteRT does.
RowCoding RoundToBytes(const float* from, int64_t count, float /*limit*/, std::byte* to) {
  Ints above = {};
  Ints below = {};
  ForEachVector(count, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    const auto x = As<Ints>(lanes.Load(from + i));
    above = above > x ? above : x;
    below = below > (x ^ INT32_MIN) ? below : x ^ INT32_MIN;
  });
  const auto low = As<float>(MaxOfLanes(below));
  const auto high = As<float>(MaxOfLanes(above));
  const float step =
      IsWhole(from, count, high + low, 255) ? 1 : std::max(high / 255 + low / 255, 1e-32F);
  if (!(step < kInfinity)) return {kNan, 0};
  constexpr int kLowest = kDotsSigned ? -128 : 0;
  const int32_t zero = static_cast<int32_t>(RoundToInts(Splat(low / step))[0]) + kLowest;
  ForEachVector(count, [&, factor = Splat(1 / step)](int64_t i, auto lanes) VIVACE_LAMBDA {
    const Vec x = MulAdd(lanes.Load(from + i), factor, Splat(static_cast<float>(zero)));
    const Bits rounded = RoundToInts(Clamp(x, kLowest, kLowest + 255));
    StoreAs(__builtin_convertvector(rounded, VectorOf<uint8_t, kLanes>::Type), to + i);
  });
  return {step, zero};
}

template <bool kHasZeros, int kRows>
VIVACE_INLINE void StoreSums(const DynamicBlock& block, int64_t row, int64_t column,
                             const Bits (&sums)[kRows][kVectors]) {
  const bool clamps = block.low != -kInfinity || block.high != kInfinity;
  VIVACE_UNROLL for (int v = 0; v < kVectors; ++v, column += kLanes) {
    const auto store = [&](auto lanes) VIVACE_LAMBDA {
      int64_t at = row * block.output_stride + column;
      const Vec scales = Load(block.column_scales + column);
      const Vec bias = block.bias ? Load(block.bias + column) : Vec{};
      VIVACE_UNROLL for (int r = 0; r < kRows; ++r, at += block.output_stride) {
        const RowCoding& coding = block.codings[row + r];
        Bits sum = sums[r][v];
        if (kHasZeros)
          sum -= LoadAs<Bits>(block.column_sums + column) * static_cast<uint32_t>(coding.zero);
        Vec y = MulAdd(ToFloats(sum) * scales, Splat(coding.step), bias);
        if (block.addend) y += lanes.Load(block.addend + at);
        lanes.Store(clamps ? Clamp(y, block.low, block.high) : y, block.output + at);
      }
    };
    if (block.columns - column >= kLanes) {
      store(AllLanes());
    } else if (block.columns > column) {
      store(FirstLanes(block.columns - column));
    }
  }
}

// How the weights that a tile reads lie in memory.
enum Stored { kBytePairs, kShortPairs, kByteQuads };

// Covers one group of columns from `row` down, and returns the first row that is left. Meanwhile
// it fetches the next group, a part with each tile.
template <Stored kStored, int kRows>
VIVACE_NOINLINE int64_t MultiplyTiles(const DynamicBlock& block, const int8_t* weights, int64_t row,
                                      int64_t column) {
  constexpr int kLaneBytes = kStored == kBytePairs ? 2 : 4;
  const int8_t* ahead = block.weights + (column / kGroup + 1) * block.group_bytes;
  const int64_t share =
      block.rows >= 12 && kRows == 6 ? block.group_bytes / (block.rows / kRows) : 0;
  for (; row + kRows <= block.rows; row += kRows, ahead += share) {
    for (int64_t i = 0; i < share; i += 64) __builtin_prefetch(ahead + i, 0, 2);
    const std::byte* ends[kRows];
    VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
      ends[r] = Opaque(block.panel + (row + r) * block.panel_stride + 4 * block.words);
    }
    Bits sums[kRows][kVectors] = {};
    // One index, in bytes of the panel, serves every row.
    const int8_t* step = weights;
    for (int64_t i = -4 * block.words; i != 0; i += 4) {
      asm("" : "+r"(i), "+r"(step));
      if (kRows < 6) __builtin_prefetch(step + 2048);
      Bits w[kVectors];
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v, step += kLanes * kLaneBytes) {
        w[v] = kStored == kBytePairs ? LoadWidened(step) : LoadAs<Bits>(step);
      }
      VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
        const Bits x = LoadAs<uint32_t>(ends[r] + i) + Bits{};
        VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
          sums[r][v] =
              kStored == kByteQuads ? DotQuads(sums[r][v], x, w[v]) : DotPairs(sums[r][v], x, w[v]);
        }
      }
    }
    StoreSums<kStored == kByteQuads>(block, row, column, sums);
  }
  return row;
}

// One row waits for memory, which serves several streams faster than one. So this reads parts of
// the columns that are far apart, side by side. Returns the first column that is left.
template <Stored kStored>
VIVACE_NOINLINE int64_t MultiplyRowInStreams(const DynamicBlock& block) {
  constexpr int kStreams = 4;
  constexpr int kLaneBytes = kStored == kBytePairs ? 2 : 4;
  const int64_t groups = block.columns / (kStreams * kGroup);
  const int64_t apart = groups * block.group_bytes;
  const int8_t* step = block.weights;
  for (int64_t group = 0; group < groups; ++group) {
    Bits sums[kStreams][1][kVectors] = {};
    for (int64_t word = 0; word < block.words; ++word, step += kGroup * kLaneBytes) {
      const Bits x = LoadAs<uint32_t>(block.panel + 4 * word) + Bits{};
      VIVACE_UNROLL for (int s = 0; s < kStreams; ++s) {
        VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
          const int8_t* from = step + s * apart + v * kLanes * kLaneBytes;
          Bits& sum = sums[s][0][v];
          sum = kStored == kByteQuads ? DotQuads(sum, x, LoadAs<Bits>(from))
                                      : DotPairs(sum, x, LoadWidened(from));
        }
      }
    }
    VIVACE_UNROLL for (int s = 0; s < kStreams; ++s) {
      StoreSums<kStored == kByteQuads>(block, 0, (s * groups + group) * kGroup, sums[s]);
    }
  }
  return kStreams * groups * kGroup;
}

template <Stored kStored>
VIVACE_INLINE void MultiplyGroup(const DynamicBlock& block, const void* group, int64_t column) {
  const auto* weights = static_cast<const int8_t*>(group);
  int64_t row = 0;
  if (block.rows >= 6) row = MultiplyTiles<kStored, 6>(block, weights, row, column);
  if (block.rows - row >= 4) row = MultiplyTiles<kStored, 4>(block, weights, row, column);
  if (block.rows - row >= 2) row = MultiplyTiles<kStored, 2>(block, weights, row, column);
  if (block.rows > row) MultiplyTiles<kStored, 1>(block, weights, row, column);
}

void MultiplyPairs(const DynamicBlock& block) {
  constexpr int64_t kRowsWorthWidening = 24;
  int64_t column = block.rows == 1 ? MultiplyRowInStreams<kBytePairs>(block) : 0;
  const int8_t* group = block.weights + column / kGroup * block.group_bytes;
  for (; column < block.columns; column += kGroup, group += block.group_bytes) {
    if (block.rows < kRowsWorthWidening) {
      MultiplyGroup<kBytePairs>(block, group, column);
      continue;
    }
    int16_t* const spare = block.spare;
    for (int64_t i = 0, end = block.group_bytes; i < end; i += 2 * kLanes)
      StoreAs(LoadWidened(group + i), spare + i);
    MultiplyGroup<kShortPairs>(block, spare, column);
  }
}

void MultiplyQuads(const DynamicBlock& block) {
  int64_t column = block.rows == 1 ? MultiplyRowInStreams<kByteQuads>(block) : 0;
  const int8_t* group = block.weights + column / kGroup * block.group_bytes;
  for (; column < block.columns; column += kGroup, group += block.group_bytes) {
    MultiplyGroup<kByteQuads>(block, group, column);
  }
}

// Calls `visit(word, vector, weights)` for a block's nibbles.
template <typename Visit>
VIVACE_INLINE void ForEachNibble(const int8_t* nibbles, const Visit& visit) {
  using Unsigned = VectorOf<uint16_t, 2 * kLanes>::Type;
  for (int word = 0; word < kNibbleBlock / 2; word += 4) {
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v, nibbles += sizeof(Bits)) {
      const auto four = LoadAs<Unsigned>(nibbles);
      VIVACE_UNROLL for (int j = 0; j < 4; ++j)
          visit(word + j, v, As<Shorts>(four << (12 - 4 * j)) >> 12);
    }
  }
}

constexpr int64_t kNibbleBlockBytes = kGroup * (2 + kNibbleBlock / 2);

void MultiplyRowByNibbles(const DynamicBlock& block, const int8_t* group, int64_t row,
                          int64_t column) {
  Bits sums[1][kVectors] = {};
  const std::byte* x = block.panel + row * block.panel_stride;
  for (const int8_t* end = group + block.group_bytes; group != end;
       group += kNibbleBlockBytes, x += 2 * kNibbleBlock) {
    VIVACE_UNROLL for (int i = 0; i < kNibbleBlockBytes; i += 64)
        __builtin_prefetch(group + 2048 + i);
    Bits part[kVectors] = {};
    ForEachNibble(group + 2 * kGroup, [&](int word, int v, Shorts weights) VIVACE_LAMBDA {
      part[v] = DotPairs(part[v], LoadAs<uint32_t>(x + 4 * word) + Bits{}, As<Bits>(weights));
    });
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
      sums[0][v] += part[v] * As<Bits>(As<Ints>(LoadWidened(group + 2 * v * kLanes)) >> 16);
    }
  }
  StoreSums<false>(block, row, column, sums);
}

void MultiplyNibbles(const DynamicBlock& block) {
  const int8_t* group = block.weights;
  for (int64_t column = 0; column < block.columns; column += kGroup, group += block.group_bytes) {
    if (block.rows <= 2) {
      for (int64_t row = 0; row < block.rows; ++row)
        MultiplyRowByNibbles(block, group, row, column);
      continue;
    }
    int16_t* to = block.spare;
    for (int64_t at = 0; at < block.group_bytes;
         at += kNibbleBlockBytes, to += kNibbleBlock * kGroup) {
      Shorts multipliers[kVectors];
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) multipliers[v] =
          As<Shorts>(LoadWidened(group + at + 2 * v * kLanes));
      ForEachNibble(group + at + 2 * kGroup, [&](int word, int v, Shorts weights) VIVACE_LAMBDA {
        StoreAs(weights * multipliers[v], to + 2 * (word * kGroup + v * kLanes));
      });
    }
    MultiplyGroup<kShortPairs>(block, block.spare, column);
  }
}

constexpr DynamicLoops kLoops = {
    kGroup,
    {RoundToShorts, MultiplyPairs},
    kDotsBytes ? DynamicLoops::Format{RoundToBytes, MultiplyQuads} : DynamicLoops::Format{},
    {RoundToShorts, MultiplyNibbles},
    RoundWeights};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(DynamicLoops)
