#pragma once

#include "kernels/conv/geometry.h"
#include "ops/nn/window.h"
#include "vivace/shape.h"

namespace vivace {

// The geometry of a completed window between tensors shaped (batch, spatial..., channels). `taps`
// starts with an entry for each spatial axis, so it may be a filter's shape. For a transposed
// convolution, pass its output as `input` and its input as `output`.
inline Geometry GeometryOf(const Window& window, const Shape& taps, const Shape& input,
                           const Shape& output) {
  Geometry geometry;
  geometry.batch = input[0];
  SlidingAxis* const all[] = {&geometry.depth, &geometry.height, &geometry.width};
  const int axes = window.strides.size();
  for (int i = 0; i < axes; ++i) {
    SlidingAxis& axis = *all[3 - axes + i];
    axis = {input[1 + i], output[1 + i], taps[i], window.strides[i], window.dilations[i]};
    axis.before = window.same ? axis.after() / 2 : window.before[i];
  }
  return geometry;
}

}  // namespace vivace
