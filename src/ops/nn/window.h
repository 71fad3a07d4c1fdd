#pragma once

#include <string>

#include "graph/dim.h"
#include "vivace/shape.h"

namespace vivace {

// How a window slides over the one to three spatial axes of a tensor laid out as
// (batch, spatial..., channels). Each list has an entry for each spatial axis; an empty one stands
// for all ones, or for no padding.
struct Window {
  Shape strides;
  Shape dilations;
  // TensorFlow's "same": as much padding as makes the output ceil(input / stride) long, with the
  // odd element at the end. Otherwise the padding is as given, and none is TensorFlow's "valid".
  bool same = false;
  Shape before;
  Shape after;

  // The same with every list filled in. Throws InputError for a list that does not fit.
  Window Completed(int axes) const;

  // These are for a completed window.
  Dim Span(int axis, Dim taps) const { return (taps - 1) * dilations[axis] + 1; }
  Dim OutputSize(int axis, Dim input, Dim taps) const;  // Throws InputError if it is negative.
  int64_t PaddingBefore(int axis, int64_t input, int64_t taps) const;
};

std::string ToString(const Window& window);

// For reference loops: the input positions under a window at each output position.
class WindowWalk {
 public:
  // The shapes are of the spatial axes alone.
  WindowWalk(const Window& window, const Shape& input, const Shape& taps);

  // The row-major place of the input under a tap of the window at `position`, or -1 in the padding.
  int64_t InputAt(const Shape& position, const Shape& tap) const;

 private:
  const Window& window_;
  Shape input_;
  Shape before_;
};

// The spatial axes of (batch, spatial..., channels).
template <typename T>
PerAxis<T> SpatialAxes(const PerAxis<T>& all) {
  return all.Sub(1, all.size() - 1);
}

}  // namespace vivace
