#pragma once

#include "graph/graph.h"
#include "ops/nn/window.h"

namespace vivace {

// TensorFlow's rearrangements, each built from reshapes, a transpose or a gather. For any dtype.

// `x` is (batch, height, width, channels).
Value SpaceToDepth(Value x, int64_t block);
Value DepthToSpace(Value x, int64_t block);

// Reverses the first lengths[i] positions along `axis`, for each position i along `batch_axis`.
Value ReverseSequence(Value x, Value lengths, int axis, int batch_axis);

// Moves the elements along an axis by `shift`, an integer scalar. Those that leave come round.
Value Roll(Value x, int axis, Value shift);

// Pad along one axis. `before` and `after` are integer scalars.
Value PadAxis(Value x, int axis, Value before, Value after, Value fill = {});

// Replaces an axis by two: the positions of a window over that one axis, and its taps. Padding is
// the scalar `fill`, or zeros.
Value SlidingWindows(Value x, int axis, int64_t taps, const Window& window, Value fill = {});

}  // namespace vivace
