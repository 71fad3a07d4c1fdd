#include "kernels/quantized/convolution.h"

#include <algorithm>

namespace vivace {
namespace {

// Copies the patches of one group of an input into the rows of a panel.
struct Im2col {
  const Geometry& geometry;
  const uint8_t* x;  // The group's first channel.
  const uint8_t* x_end;
  int64_t channels;
  int64_t depth;
  Interval interior = geometry.width.Interior();

  // Each pixel at an edge is copied by itself. Where that is much of a line, as in a spectrogram,
  // it is quicker to pad the line first.
  static constexpr int64_t kLongestPadded = 256;
  bool PadsLines() const {
    const SlidingAxis& width = geometry.width;
    return width.dilation == 1 && depth == channels && width.before >= 0 &&
           width.output - interior.size() >= 2 &&
           width.before + width.input + width.after() <= kLongestPadded / channels;
  }

  void operator()(int64_t first, int64_t count, const Panel& panel) const {
    const SlidingAxis& height = geometry.height;
    const int64_t width = geometry.width.output;
    const int64_t line_size = geometry.width.input * channels;
    const int64_t stride = geometry.width.stride;
    const bool pads_lines = PadsLines();
    uint8_t padded[kLongestPadded + kPanelSlack];
    if (pads_lines) std::ranges::fill(padded, panel.zero());
    for (int64_t row = 0; row < count;) {
      const int64_t image = (first + row) / width / height.output;
      const int64_t line = (first + row) / width % height.output;
      const int64_t start = (first + row) % width;
      const Interval pixels = {start, std::min(width, start + count - row)};
      for (int64_t tap = 0; tap < height.taps; ++tap) {
        const int64_t at = height.InputAt(line, tap);
        const int64_t length = geometry.width.taps * depth;
        if (at < 0 || at >= height.input) {
          panel.Copy(row, pixels.size(), tap * length, length, nullptr, 0, nullptr);
          continue;
        }
        const uint8_t* input = x + (image * height.input + at) * line_size;
        if (pads_lines) {
          std::copy_n(input, line_size, padded + geometry.width.before * channels);
          panel.Copy(row, pixels.size(), tap * length, length, padded + start * stride * channels,
                     stride * channels, std::end(padded));
        } else {
          CopyLine(input, pixels, panel, row - start, tap * length);
        }
      }
      row += pixels.size();
    }
  }

  // What one line of the input gives these pixels. The pixel at 0 would be in the panel's `row`.
  void CopyLine(const uint8_t* line, Interval pixels, const Panel& panel, int64_t row,
                int64_t column) const {
    const SlidingAxis& width = geometry.width;
    const auto copy = [&](Interval some, Interval taps) {
      const int64_t together = width.dilation == 1 && depth == channels ? taps.size() : 1;
      for (int64_t tap = taps.first; tap < taps.end; tap += together) {
        panel.Copy(row + some.first, some.size(), column + tap * depth, together * depth,
                   line + width.InputAt(some.first, tap) * channels, width.stride * channels,
                   x_end);
      }
    };
    const auto pad = [&](int64_t pixel, Interval taps) {
      if (taps.size() == 0) return;
      panel.Copy(row + pixel, 1, column + taps.first * depth, taps.size() * depth, nullptr, 0,
                 nullptr);
    };
    for (int64_t pixel = pixels.first; pixel < pixels.end;) {
      if (interior.Contains(pixel)) {
        const Interval some = {pixel, std::min(pixels.end, interior.end)};
        copy(some, {0, width.taps});
        pixel = some.end;
      } else {
        const Interval inside = width.TapsInside(pixel);
        pad(pixel, {0, inside.first});
        copy({pixel, pixel + 1}, inside);
        pad(pixel, {inside.end, width.taps});
        ++pixel;
      }
    }
  }
};

}  // namespace

QuantizedConvolution::QuantizedConvolution(const ByteFilter& filter, Isa isa)
    : depth_(filter.depth) {
  const int64_t patch = filter.height * filter.width * filter.depth;
  const int64_t columns = filter.outputs / filter.groups;
  ByteWeights weights = filter.weights;
  groups_.reserve(filter.groups);
  for (int64_t group = 0; group < filter.groups; ++group) {
    groups_.emplace_back(weights, patch, columns, filter.input, filter.range, isa, filter.pixels);
    weights.data += columns * patch;
    weights.scales += columns;
    weights.offsets += columns;
  }
}

void QuantizedConvolution::Run(const Geometry& geometry, const uint8_t* x, uint8_t* y,
                               std::byte* scratch, int threads) const {
  const int64_t groups = std::ssize(groups_);
  const int64_t pixels = geometry.output_pixels();
  if (groups == 1 && geometry.IsPointwise()) return groups_[0].Run(x, pixels, y, scratch, threads);
  const int64_t channels = groups * depth_;
  const int64_t columns = groups_[0].columns();
  const uint8_t* x_end = x + geometry.input_pixels() * channels;
  for (int64_t group = 0; group < groups; ++group) {
    const Im2col patches = {geometry, x + group * depth_, x_end, channels, depth_};
    groups_[group].Run(patches, pixels, y + group * columns, groups * columns, scratch, threads);
  }
}

}  // namespace vivace
