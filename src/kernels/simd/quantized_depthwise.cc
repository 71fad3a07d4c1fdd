#include "kernels/quantized/depthwise_loops.h"
#include "kernels/simd/bytes.h"

VIVACE_SIMD_BEGIN
namespace {

// Output pixels that are computed together. Offsets and steps count bytes.
struct Pixels {
  int64_t first_column;  // Negative in the padding.
  int64_t column_step;
  int64_t count;
  uint8_t* output;
  int64_t output_step;
};

template <int kPixels, typename Lanes>
VIVACE_INLINE void StorePixels(const Bits (&sums)[kPixels], const uint32_t* strip,
                               const Encoder& encode, Lanes lanes, uint8_t* output, int64_t step,
                               int64_t count) {
  const auto scale = LoadAs<Vec>(strip + kStripScales * kLanes);
  const auto offset = LoadAs<Vec>(strip + kStripOffsets * kLanes);
  const auto scaled = [&](int i) VIVACE_LAMBDA { return MulAdd(ToFloats(sums[i]), scale, offset); };
  VIVACE_UNROLL for (int i = 0; i < kPixels; i += 4) {
    const Bytes y = encode(scaled(i), scaled(i + 1), scaled(i + 2), scaled(i + 3));
    VIVACE_UNROLL for (int j = i; j < i + 4; ++j, output += step) {
      if (j <= kPixels - 4 || j < count) lanes.Store(QuarterOf(y, j - i), output);
    }
  }
}

// All channels of more than kPixels - 4 pixels. Each column of the input is loaded once, and serves
// up to kTaps of them from weights in registers. With kTaps at 1 any window works, tap by tap.
template <int kTaps, int kStride, int kPixels, typename Lanes>
VIVACE_NOINLINE void ConvolvePixels(const ByteDepthwiseRow& given, const Pixels pixels,
                                    Lanes lanes) {
  constexpr int kColumns = (kPixels - 1) * kStride + kTaps;
  const ByteDepthwiseRow row = given;  // Stores of bytes could alias the original.
  const Encoder encode(row.range);
  const Spreader spreader(row.coding.is_signed ? 8 : 0);
  const Quarter zeros = QuarterOf(static_cast<uint8_t>(row.coding.zero) + Bytes{});
  const Bits padding = spreader.Pairs(zeros, zeros);
  const uint64_t row_bytes = row.width.input * row.channels;
  const int64_t last_channel = std::max<int64_t>(row.channels - kLanes, 0);
  const uint32_t* next = row.strips;
  for (int64_t first = 0; first < row.channels; first += kLanes) {
    const int64_t channel = std::min(first, last_channel);
    const uint32_t* strip = next;
    Bits sums[kPixels];
    VIVACE_UNROLL for (Bits& sum : sums) sum = LoadAs<Bits>(strip + kStripStarts * kLanes);
    next += kStripHeader * kLanes;
    for (int64_t pair = 0; pair < row.row_pairs; ++pair) {
      const uint8_t* upper = row.rows[2 * pair] + channel;
      const uint8_t* lower = row.rows[2 * pair + 1] + channel;
      for (int64_t tap = 0; tap < (kTaps == 1 ? row.width.taps : 1);
           ++tap, next += kTaps * kLanes) {
        Bits weights[kTaps];
        VIVACE_UNROLL for (int t = 0; t < kTaps; ++t) weights[t] = LoadAs<Bits>(next + t * kLanes);
        uint64_t at = pixels.first_column + tap * row.width.dilation * row.channels;
        _Pragma("GCC unroll 32") for (int column = 0; column < kColumns; ++column) {
          // Keeps addresses from being worked out ahead, in more registers than there are.
          asm("" : "+r"(at), "+r"(upper), "+r"(lower));
          Bits x = padding;
          if (at < row_bytes) [[likely]] {
            x = spreader.Pairs(lanes.Load(upper + at), lanes.Load(lower + at));
          }
          VIVACE_UNROLL for (int t = 0; t < kTaps; ++t) {
            const int i = (column - t) / kStride;
            if (column >= t && (column - t) % kStride == 0 && i < kPixels) {
              sums[i] = DotPairs(sums[i], x, weights[t]);
            }
          }
          at += pixels.column_step;
        }
      }
    }
    StorePixels(sums, strip, encode, lanes, pixels.output + channel, pixels.output_step,
                pixels.count);
  }
}

// Pixels that are a dilation apart share their columns, so a dilated row is covered in phases.
template <int kTaps, int kStride, typename Lanes = AllBytes>
void Cover(const ByteDepthwiseRow& row, Lanes lanes = {}) {
  constexpr int kMost = kTaps == 1 ? 4 : 8;
  const int64_t phases = kTaps == 1 ? 1 : row.width.dilation;
  for (int64_t phase = 0; phase < std::min(phases, row.width.output); ++phase) {
    int64_t left = phases == 1 ? row.width.output : (row.width.output - phase - 1) / phases + 1;
    for (int64_t x = phase; left > 0; x += kMost * phases, left -= kMost) {
      const Pixels pixels = {
          .first_column = row.width.InputAt(x) * row.channels,
          .column_step = (kTaps == 1 ? row.width.stride : row.width.dilation) * row.channels,
          .count = left,
          .output = row.output + x * row.channels,
          .output_step = phases * row.channels};
      left > 4 ? ConvolvePixels<kTaps, kStride, kMost>(row, pixels, lanes)
               : ConvolvePixels<kTaps, kStride, 4>(row, pixels, lanes);
    }
  }
}

void ConvolveRow(const ByteDepthwiseRow& row) {
  if (row.channels < kLanes) return Cover<1, 1>(row, FirstBytes(row.channels));
  const bool halves = row.width.stride == 2 && row.width.dilation == 1;
  if (row.width.taps == 3 && row.width.stride == 1) return Cover<3, 1>(row);
  if (row.width.taps == 3 && halves) return Cover<3, 2>(row);
  if (row.width.taps == 5 && row.width.stride == 1) return Cover<5, 1>(row);
  if (row.width.taps == 5 && halves) return Cover<5, 2>(row);
  Cover<1, 1>(row);
}

constexpr ByteDepthwiseLoops kLoops = {kLanes, ConvolveRow};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(ByteDepthwiseLoops)
