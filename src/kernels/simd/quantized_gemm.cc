#include "base/memory.h"
#include "kernels/quantized/gemm_loops.h"
#include "kernels/simd/bytes.h"
#include "kernels/simd/shuffle.h"

VIVACE_SIMD_BEGIN
namespace {

// Pairs of int16 have had their zero point subtracted. Bytes have no room for that, so the terms
// that it gives are added to the sums: one for each column, and one for each row.
constexpr int kPerWord = kDotsBytes ? 4 : 2;
constexpr uint32_t kOnes = 0x01010101;

VIVACE_INLINE Bits Dot(Bits sum, Bits x, Bits weights) {
  return kDotsBytes ? DotQuads(sum, x, weights) : DotPairs(sum, x, weights);
}

// Turns stored bytes into the elements of a panel.
class Converter {
 public:
  using Element = std::conditional_t<kDotsBytes, uint8_t, int16_t>;

  VIVACE_INLINE Converter(ByteCoding coding, bool to_signed)
      : flip_(coding.flip() ^ (kDotsBytes && to_signed ? 0x80 : 0)),
        zero_(static_cast<int16_t>(coding.unsigned_zero())) {}

  VIVACE_INLINE Element One(uint8_t x) const { return (x ^ flip_) - (kDotsBytes ? 0 : zero_); }

  template <int kCount>
  VIVACE_INLINE void Many(const uint8_t* from, Element* to) const {
    const auto x = LoadAs<typename VectorOf<uint8_t, kCount>::Type>(from) ^ flip_;
    using Elements = typename VectorOf<Element, kCount>::Type;
    if constexpr (kDotsBytes) {
      StoreAs(x, to);
    } else {
#if VIVACE_HIGHWAY && HWY_TARGET == HWY_AVX2
      StoreAs(As<Elements>(_mm256_cvtepu8_epi16(As<__m128i>(x))) - zero_, to);
#else
      StoreAs(__builtin_convertvector(x, Elements) - zero_, to);
#endif
    }
  }

 private:
  uint8_t flip_;
  int16_t zero_;
};

// Copies whole chunks, past the end of a run if that memory may be read.
template <int kChunk>
VIVACE_INLINE void CopyInChunks(const ByteRuns& runs, const Converter convert) {
  const int64_t length = runs.length;
  const int64_t reach = RoundUp<int64_t>(length, kChunk);
  const int64_t from_stride = runs.from_stride;
  const int64_t to_stride = runs.to_stride;
  const uint8_t* from = runs.from;
  std::byte* row = runs.to;
  int64_t safe = runs.count;
  while (safe > 0 && (safe - 1) * from_stride + reach > runs.readable_end - from) --safe;
  for (int64_t i = 0; i < safe; ++i, from += from_stride, row += to_stride) {
    auto* to = reinterpret_cast<Converter::Element*>(row);
    convert.Many<kChunk>(from, to);
    for (int64_t k = kChunk; k < length; k += kChunk) convert.Many<kChunk>(from + k, to + k);
  }
  for (int64_t i = safe; i < runs.count; ++i, from += from_stride, row += to_stride) {
    auto* to = reinterpret_cast<Converter::Element*>(row);
    int64_t k = 0;
    for (; k + 16 <= length; k += 16) convert.Many<16>(from + k, to + k);
    for (; k < length; ++k) to[k] = convert.One(from[k]);
  }
}

void Copy(const ByteRuns& runs, const Converter convert) {
  if constexpr (kLanes == 16) {
    if (runs.length > 32) return CopyInChunks<64>(runs, convert);
  }
  CopyInChunks<16>(runs, convert);
}

void CopyRuns(const ByteRuns& runs) {
  const Converter convert(runs.coding, kDotsSigned);
  if (runs.from != nullptr) return Copy(runs, convert);
  const Converter::Element zero = convert.One(static_cast<uint8_t>(runs.coding.zero));
  for (int64_t i = 0; i < runs.count; ++i) {
    std::memset(runs.to + i * runs.to_stride, zero, runs.length * sizeof(zero));
  }
}

void PackStrip(const ByteWeights& weights, int64_t depth, int64_t columns, ByteCoding input,
               ByteRange range, std::byte* room, int64_t room_stride, uint32_t* strip) {
  Copy({weights.data, depth, weights.data + columns * depth, {}, columns, depth, room, room_stride},
       Converter(weights.coding, true));
  const float* sources[kLanes];
  for (int i = 0; i < kLanes; ++i) {
    std::byte* column = room + (i < columns ? i : 0) * room_stride;
    StoreAs(uint32_t{0}, column + depth * sizeof(Converter::Element));
    sources[i] = reinterpret_cast<const float*>(column);
  }
  const int64_t words = DivideRoundingUp<int64_t>(depth, kPerWord);
  uint32_t* body = strip + kStripHeader * kLanes;
  TransposeRows(sources, words, AllLanes(), reinterpret_cast<float*>(body), kLanes);

  Bits starts = {};
  if constexpr (kDotsBytes) {
    for (int64_t k = 0; k < words; ++k) {
      starts = DotQuads(starts, kOnes + Bits{}, LoadAs<Bits>(body + k * kLanes));
    }
    starts -= static_cast<uint32_t>(depth * (weights.coding.unsigned_zero() - 128));
    starts *= static_cast<uint32_t>((kDotsSigned ? 128 : 0) - input.unsigned_zero());
  }
  const FirstLanes lanes(columns);
  StoreAs(starts, strip + kStripStarts * kLanes);
  StoreAs(lanes.Load(weights.scales), strip + kStripScales * kLanes);
  StoreAs(lanes.Load(weights.offsets) + static_cast<float>(range.flip()),
          strip + kStripOffsets * kLanes);
}

VIVACE_INLINE bool HasRowTerms(const ByteGemmBlock& block) {
  return kDotsBytes && block.weight_coding.unsigned_zero() != 128;
}

// Puts each row's term in the word that follows it.
void AppendRowTerms(const ByteGemmBlock& block) {
  const int64_t whole = block.depth / sizeof(Bytes) * sizeof(Bytes);
  Bytes last_ones = {};
  std::memset(&last_ones, 1, block.depth - whole);
  const auto factor = static_cast<uint32_t>(128 - block.weight_coding.unsigned_zero());
  std::byte* row = block.panel;
  for (int64_t i = 0; i < block.rows; ++i, row += block.panel_stride) {
    Bits sum = DotQuads(Bits{}, LoadAs<Bits>(row + whole), As<Bits>(last_ones));
    for (int64_t k = 0; k < whole; k += sizeof(Bytes)) {
      sum = DotQuads(sum, LoadAs<Bits>(row + k), kOnes + Bits{});
    }
    StoreAs(SumOfLanes(sum) * factor, row + RoundUp<int64_t>(block.depth, 4));
  }
}

// Scales a tile's sums and stores them, four vectors at a time. `last` is for its last column.
template <int kRows, int kVectors, typename Lanes>
VIVACE_INLINE void StoreTile(const Bits (&sums)[kRows][kVectors], const uint32_t* strips,
                             int64_t strip_stride, const Encoder& encode, Lanes last,
                             uint8_t* output, int64_t stride) {
  constexpr int kCount = kRows * kVectors;
  Vec scales[kVectors];
  Vec offsets[kVectors];
  VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
    scales[v] = LoadAs<Vec>(strips + v * strip_stride + kStripScales * kLanes);
    offsets[v] = LoadAs<Vec>(strips + v * strip_stride + kStripOffsets * kLanes);
  }
  const auto scaled = [&](int i) VIVACE_LAMBDA {
    const int v = i % kVectors;
    return MulAdd(ToFloats(sums[std::min(i / kVectors, kRows - 1)][v]), scales[v], offsets[v]);
  };
  const auto place = [&](int i) VIVACE_LAMBDA {
    return output + i / kVectors * stride + i % kVectors * kLanes;
  };
  VIVACE_UNROLL for (int i = 0; i < kCount; i += 4) {
    const Bytes y = encode(scaled(i), scaled(i + 1), scaled(i + 2), scaled(i + 3));
    if constexpr (kVectors == 4 && std::is_same_v<Lanes, AllBytes>) {
      StoreAs(y, place(i));
    } else if constexpr (kVectors == 2 && std::is_same_v<Lanes, AllBytes>) {
      StoreAs(HalfOf<0>(y), place(i));
      if (i + 2 < kCount) StoreAs(HalfOf<1>(y), place(i + 2));
    } else {
      VIVACE_UNROLL for (int j = i; j < i + 4; ++j) {
        if (j >= kCount) continue;
        const Quarter part = QuarterOf(y, j - i);
        (j + 1) % kVectors != 0 ? StoreAs(part, place(j)) : last.Store(part, place(j));
      }
    }
  }
}

// Adds the products of a tile. `ends` is where its first row ends, `row_bytes` after its start.
template <int kRows, int kVectors>
VIVACE_INLINE void Accumulate(Bits (&sums)[kRows][kVectors], const std::byte* ends,
                              int64_t row_stride, int64_t row_bytes, const uint32_t* next,
                              int64_t strip_stride) {
  // The weights that find no register, beside the sums and two more, are read at each use.
  constexpr int kHeld = std::min(kVectors, kRegisters - 2 - kRows * kVectors);
  static_assert(kHeld == kVectors || !kDotsBytes);
  const auto step = [&](int64_t k, const uint32_t* words) VIVACE_LAMBDA {
    Bits weights[kHeld];
    VIVACE_UNROLL for (int v = 0; v < kHeld; ++v) weights[v] =
        LoadAs<Bits>(words + v * strip_stride);
    VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
      const Bits x = LoadAs<uint32_t>(ends + r * row_stride + k) + Bits{};
      VIVACE_UNROLL for (int v = 0; v < kHeld; ++v) sums[r][v] = Dot(sums[r][v], x, weights[v]);
      VIVACE_UNROLL for (int v = kHeld; v < kVectors; ++v) {
        sums[r][v] = DotPairsAt(sums[r][v], x, words + v * strip_stride);
      }
    }
  };
  // Two steps to a turn measured 1.4 times as fast as one, on Zen 3.
  int64_t k = -row_bytes;
  if (k % 8 != 0) {
    step(k, next);
    k += 4;
    next += kLanes;
  }
  for (; k != 0; k += 8, next += 2 * kLanes) {
    step(k, next);
    step(k + 4, next + kLanes);
  }
}

// Covers kVectors strips and the rows from `row` on with tiles, and returns the first row that is
// left. The strips stay in the first-level cache while the rows stream past.
template <int kRows, int kVectors>
VIVACE_NOINLINE int64_t MultiplyTiles(const ByteGemmBlock& given, int64_t row, int64_t strip) {
  const ByteGemmBlock block = given;  // Stores of bytes could alias the original.
  const Encoder encode(block.range);
  const int64_t row_bytes = DivideRoundingUp<int64_t>(block.depth, kPerWord) * 4;
  const int64_t last_lanes = block.columns - (strip + kVectors - 1) * kLanes;
  const uint32_t* strips = block.strips + strip * block.strip_stride;
  const std::byte* ends = block.panel + row * block.panel_stride + row_bytes;
  uint8_t* output = block.output + row * block.output_stride + strip * kLanes;
  for (; row + kRows <= block.rows; row += kRows) {
    Bits sums[kRows][kVectors];
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
      const Bits start = kDotsBytes ? LoadAs<Bits>(strips + v * block.strip_stride) : Bits{};
      VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
        sums[r][v] =
            start + (HasRowTerms(block) ? LoadAs<uint32_t>(ends + r * block.panel_stride) : 0);
      }
    }
    Accumulate(sums, ends, block.panel_stride, row_bytes, strips + kStripHeader * kLanes,
               block.strip_stride);
    const auto store = [&](auto last) VIVACE_LAMBDA {
      StoreTile(sums, strips, block.strip_stride, encode, last, output, block.output_stride);
    };
    last_lanes >= kLanes ? store(AllBytes()) : store(FirstBytes(last_lanes));
    ends += kRows * block.panel_stride;
    output += kRows * block.output_stride;
  }
  return row;
}

template <int kVectors>
void MultiplyStrips(const ByteGemmBlock& block, int64_t strip) {
  // Three quarters of the registers hold sums.
  constexpr int kRows = std::min(6, kRegisters * 3 / 4 / kVectors);
  int64_t row = 0;
  if (block.rows >= kRows) row = MultiplyTiles<kRows, kVectors>(block, row, strip);
  if (block.rows - row >= 2) row = MultiplyTiles<2, kVectors>(block, row, strip);
  if (block.rows > row) MultiplyTiles<1, kVectors>(block, row, strip);
}

void Multiply(const ByteGemmBlock& block) {
  constexpr int kWidest = 4;
  if (HasRowTerms(block)) AppendRowTerms(block);
  const int64_t strips = DivideRoundingUp<int64_t>(block.columns, kLanes);
  for (int64_t strip = 0; strip < strips;) {
    // A tile one vector wide loads as often as it multiplies, so the last tiles avoid it.
    const int64_t left = strips - strip;
    const int64_t width = left == kWidest + 1 ? 3 : std::min<int64_t>(left, kWidest);
    if (width == kWidest) {
      MultiplyStrips<kWidest>(block, strip);
    } else if (width == 3) {
      MultiplyStrips<3>(block, strip);
    } else {
      width == 2 ? MultiplyStrips<2>(block, strip) : MultiplyStrips<1>(block, strip);
    }
    strip += width;
  }
}

constexpr ByteGemmLoops kLoops = {kLanes, kPerWord, PackStrip, CopyRuns, Multiply};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(ByteGemmLoops)
