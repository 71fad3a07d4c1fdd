#pragma once

#include "graph/graph.h"
#include "ops/nn/window.h"

namespace vivace {

// Max pooling of float32 pictures, (batch, height, width, channels), that can be undone.

struct Maxima {
  Value values;
  Value taps;  // int32: the row-major place in its window of each first maximum.
};
Maxima MaxPoolWithTaps(Value x, const Shape& taps, const Window& window);

// Each value becomes a block of `taps`, which is zero but at the value's tap.
Value Unpool(const Maxima& maxima, const Shape& taps);

}  // namespace vivace
