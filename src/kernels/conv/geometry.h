#pragma once

#include <algorithm>
#include <cstdint>

namespace vivace {

// The integers from `first` up to `end`, which is never less.
struct Interval {
  int64_t first = 0;
  int64_t end = 0;

  int64_t size() const { return end - first; }
  bool Contains(int64_t i) const { return first <= i && i < end; }
};

// How a window slides along one axis. The defaults stand for an axis that is not there.
struct SlidingAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  // Padding. That at the end follows from the sizes.

  int64_t span() const { return (taps - 1) * dilation + 1; }
  int64_t after() const { return std::max<int64_t>(InputAt(output - 1, taps - 1) + 1 - input, 0); }
  bool IsPointwise() const { return taps == 1 && stride == 1 && before == 0 && input == output; }

  // The place under a tap of the window at `position`. Outside [0, input) it is padding.
  int64_t InputAt(int64_t position, int64_t tap = 0) const {
    return position * stride + tap * dilation - before;
  }

  // The taps of the window at `position` that are not in the padding.
  Interval TapsInside(int64_t position) const {
    const int64_t start = InputAt(position);
    if (start >= 0 && start + span() <= input) return {0, taps};
    return {StepsToCover(-start, dilation, taps), StepsToCover(input - start, dilation, taps)};
  }

  // The positions whose windows touch no padding.
  Interval Interior() const {
    const int64_t first = StepsToCover(before, stride, output);
    return {first, std::max(first, StepsToCover(input + before - span() + 1, stride, output))};
  }

  // The input that some positions read, and this axis cut down to the two.
  Interval InputsOf(Interval positions) const {
    return {std::clamp<int64_t>(InputAt(positions.first), 0, input),
            std::clamp<int64_t>(InputAt(positions.end - 1) + span(), 0, input)};
  }
  SlidingAxis Part(Interval positions) const {
    const Interval inputs = InputsOf(positions);
    return {inputs.size(), positions.size(), taps,
            stride,        dilation,         inputs.first - InputAt(positions.first)};
  }

 private:
  static int64_t StepsToCover(int64_t distance, int64_t step, int64_t most) {
    if (distance <= 0) return 0;
    return std::min(step == 1 ? distance : (distance + step - 1) / step, most);
  }
};

// A convolution or a pool over (batch, depth, height, width, channels). One with fewer spatial axes
// has the last of them. A line is the pixels along the width.
struct Geometry {
  int64_t batch = 1;
  SlidingAxis depth;
  SlidingAxis height;
  SlidingAxis width;

  int64_t taps() const { return depth.taps * height.taps * width.taps; }
  int64_t input_pixels() const { return batch * depth.input * height.input * width.input; }
  int64_t output_lines() const { return batch * depth.output * height.output; }
  int64_t output_pixels() const { return output_lines() * width.output; }
  bool IsPointwise() const {
    return width.IsPointwise() && height.IsPointwise() && depth.IsPointwise();
  }
};

}  // namespace vivace
