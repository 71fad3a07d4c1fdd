#pragma once

#include "graph/graph.h"

namespace vivace {

// TensorFlow's rearrangements, each built from reshapes, a transpose or a gather. For any dtype.

// `x` is (batch, spatial..., rest...), with a spatial axis for each entry of `block`. `paddings`
// and `crops` are integer matrices with a row for each: how much before, and how much after.
Value SpaceToBatch(Value x, const Shape& block, Value paddings);
Value BatchToSpace(Value x, const Shape& block, Value crops);

// `x` is (batch, height, width, channels).
Value SpaceToDepth(Value x, int64_t block);
Value DepthToSpace(Value x, int64_t block);

// Reverses the first lengths[i] positions along `axis`, for each position i along `batch_axis`.
Value ReverseSequence(Value x, Value lengths, int axis, int batch_axis);

// Moves the elements along an axis by `shift`, an integer scalar. Those that leave come round.
Value Roll(Value x, int axis, Value shift);

}  // namespace vivace
