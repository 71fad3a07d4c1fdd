#pragma once

#include <cstdint>

#include "kernels/conv/geometry.h"

namespace vivace {

// Some pixels of one line of output, and the lines of input under their windows: `planes` along the
// depth times `rows` along the height, which are the taps that are not in the padding.
struct WindowLine {
  const float* input;  // The start of the first of those lines.
  Interval planes;
  Interval rows;
  int64_t plane_stride;  // From tap to tap, in floats.
  int64_t row_stride;
  int64_t channels;
  Interval pixels;
};

// Line number `line` of the output, counted over the batch, the depth and the height.
inline WindowLine LineOf(const Geometry& geometry, const float* input, int64_t channels,
                         int64_t line, Interval pixels) {
  const SlidingAxis& depth = geometry.depth;
  const SlidingAxis& height = geometry.height;
  const int64_t plane = line < height.output ? 0 : line / height.output;
  const int64_t image = depth.output == 1 ? plane : plane / depth.output;
  const int64_t y = line - plane * height.output;
  const int64_t z = plane - image * depth.output;
  const Interval planes = depth.TapsInside(z);
  const Interval rows = height.TapsInside(y);
  const int64_t line_size = geometry.width.input * channels;
  if (planes.size() > 0 && rows.size() > 0) {
    const int64_t first_plane = image * depth.input + depth.InputAt(z, planes.first);
    input += (first_plane * height.input + height.InputAt(y, rows.first)) * line_size;
  }
  return {.input = input,
          .planes = planes,
          .rows = rows,
          .plane_stride = depth.dilation * height.input * line_size,
          .row_stride = height.dilation * line_size,
          .channels = channels,
          .pixels = pixels};
}

// output = clamp(bias + addend + the sum over the taps of input * weights), for each channel.
struct DepthwiseFilter {
  // For each vector of channels: the bias, then a vector for each tap.
  const float* packed;
  float low;
  float high;
};

// In each loop, `output` is the start of the line, and `addend` is null or laid out like it.
struct WindowLoops {
  int lanes;

  using Depthwise = void (*)(const Geometry& geometry, const WindowLine& line,
                             const DepthwiseFilter& filter, const float* addend, float* output);
  Depthwise (*depthwise_for)(const Geometry& geometry);

  using Pool = void (*)(const SlidingAxis& width, const WindowLine& line, float* output);
  Pool max_pool;
  Pool average_pool;

  // Writes each pixel's window as a row of `patches`: `count` channels for each tap, with zeros for
  // padding. May write up to a vector past the end of each row.
  void (*gather)(const Geometry& geometry, const WindowLine& line, int64_t count, float* patches,
                 int64_t patch_stride);

  // The transpose of that along one line: adds `patches`, [pixels, taps, channels], to the places
  // under their windows.
  void (*scatter)(const SlidingAxis& width, Interval pixels, int64_t channels, const float* patches,
                  float* line);
};

}  // namespace vivace
