#pragma once

#include "graph/graph.h"

namespace vivace {

struct WarpOptions {
  enum Edges : uint8_t { kFill, kNearest, kReflect, kWrap };
  bool bilinear = false;
  Edges edges = kFill;
};

// TensorFlow's ImageProjectiveTransform, of pictures of shape (batch, height, width, channels).
// `transforms` has a row of eight float32 for each picture, or one for all, which maps a pixel of
// the result to its source. `size` is the result's height and width, and `fill` a scalar.
Value Warp(Value pictures, Value transforms, Value size, Value fill, WarpOptions options);

}  // namespace vivace
