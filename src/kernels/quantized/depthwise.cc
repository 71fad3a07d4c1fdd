#include <algorithm>
#include <cstring>

#include "kernels/quantized/convolution.h"
#include "kernels/split.h"

namespace vivace {
namespace {

// So many products of two differences of bytes, times 256, fit an int32.
constexpr int64_t kMostTaps = 128;

}  // namespace

// With one input channel a product is faster, since it reads each byte once for all outputs.
bool QuantizedDepthwise::Suits(const ByteFilter& filter) {
  return filter.depth == 1 && filter.groups > 1 && filter.height * filter.width <= kMostTaps;
}

QuantizedDepthwise::QuantizedDepthwise(const ByteFilter& filter, Isa isa)
    : loops_(&ByteLoopsFor<ByteDepthwiseLoops>(isa)),
      channels_(filter.outputs),
      multiplier_(filter.outputs / filter.groups),
      input_(filter.input),
      range_(filter.range) {
  const int64_t lanes = loops_->lanes;
  const int64_t vectors = kStripHeader + (filter.height + 1) / 2 * filter.width;
  strips_ = Buffer(RoundUp(channels_, lanes) * vectors * sizeof(uint32_t));
  for (int64_t first = 0; first < channels_; first += lanes) {
    const int64_t start = std::clamp<int64_t>(channels_ - lanes, 0, first);
    for (int64_t lane = 0; lane < lanes; ++lane) {
      PackChannel(filter, std::min(start + lane, channels_ - 1),
                  strips_.as<uint32_t>() + first * vectors + lane);
    }
  }
}

void QuantizedDepthwise::PackChannel(const ByteFilter& filter, int64_t channel,
                                     uint32_t* lane) const {
  const ByteWeights& weights = filter.weights;
  const int64_t lanes = loops_->lanes;
  const auto weight = [&](int64_t row, int64_t column) {
    if (row == filter.height) return 0;
    const uint8_t stored = weights.data[(channel * filter.height + row) * filter.width + column];
    return (stored ^ weights.coding.flip()) - weights.coding.unsigned_zero();
  };
  int sum = 0;
  uint32_t* word = lane + kStripHeader * lanes;
  for (int64_t row = 0; row < filter.height; row += 2) {
    for (int64_t column = 0; column < filter.width; ++column, word += lanes) {
      const int upper = weight(row, column);
      const int lower = weight(row + 1, column);
      *word = static_cast<uint16_t>(upper) | static_cast<uint32_t>(lower) << 16;
      sum += upper + lower;
    }
  }
  const int factor = input_.is_signed ? 256 : 1;
  const float scale = weights.scales[channel] / static_cast<float>(factor);
  const float offset = weights.offsets[channel] + static_cast<float>(range_.flip());
  lane[kStripStarts * lanes] = -sum * input_.zero * factor;
  std::memcpy(lane + kStripScales * lanes, &scale, sizeof(scale));
  std::memcpy(lane + kStripOffsets * lanes, &offset, sizeof(offset));
}

// A line of padding, and with a multiplier, the input with each channel repeated.
size_t QuantizedDepthwise::ScratchBytes(const Geometry& geometry, int /*threads*/) const {
  return (geometry.width.input + (multiplier_ > 1 ? geometry.input_pixels() : 0)) * channels_;
}

void QuantizedDepthwise::Run(const Geometry& geometry, const uint8_t* x, uint8_t* y,
                             std::byte* scratch, int threads) const {
  auto* padding = reinterpret_cast<uint8_t*>(scratch);
  uint8_t* repeated = std::fill_n(padding, geometry.width.input * channels_, input_.zero);
  if (multiplier_ > 1) {
    const int64_t count = geometry.input_pixels() * channels_ / multiplier_;
    for (int64_t copy = 0; copy < multiplier_; ++copy) {
      for (int64_t i = 0; i < count; ++i) repeated[i * multiplier_ + copy] = x[i];
    }
    x = repeated;
  }
  const double vectors = static_cast<double>(geometry.output_pixels()) *
                         DivideRoundingUp<int64_t>(channels_, loops_->lanes);
  const double work = vectors * static_cast<double>(2 * geometry.taps() + 8) * kWorkPerInstruction;
  ForEachShare(geometry.output_lines(), 1, work, threads,
               [&](Interval lines, int) { RunLines(geometry, lines, x, padding, y); });
}

void QuantizedDepthwise::RunLines(const Geometry& geometry, Interval lines, const uint8_t* x,
                                  const uint8_t* padding, uint8_t* y) const {
  const SlidingAxis& height = geometry.height;
  const SlidingAxis& width = geometry.width;
  const uint8_t* rows[kMostTaps + 1];
  ByteDepthwiseRow row = {.rows = rows,
                          .row_pairs = (height.taps + 1) / 2,
                          .channels = channels_,
                          .coding = input_,
                          .width = width,
                          .strips = strips_.as<uint32_t>(),
                          .range = range_};
  for (int64_t line = lines.first; line < lines.end; ++line) {
    const int64_t image = line / height.output;
    for (int64_t tap = 0; tap < height.taps; ++tap) {
      const int64_t at = height.InputAt(line - image * height.output, tap);
      const bool inside = at >= 0 && at < height.input;
      rows[tap] = inside ? x + (image * height.input + at) * width.input * channels_ : padding;
    }
    rows[height.taps] = rows[height.taps - 1];  // Pairs up an odd row, with weights of zero.
    row.output = y + line * width.output * channels_;
    loops_->convolve_row(row);
  }
}

}  // namespace vivace
