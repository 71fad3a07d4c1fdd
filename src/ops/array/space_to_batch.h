#pragma once

#include "graph/graph.h"

namespace vivace {

// TensorFlow's moves between space and the batch, for any dtype. `x` is (batch, spatial...,
// rest...), with a spatial axis for each entry of `block`. `paddings` and `crops` are integer
// matrices with a row for each: how much before, and how much after. `fill` is a scalar, or null
// for zero.
Value SpaceToBatch(Value x, const Shape& block, Value paddings, Value fill = {});

// TensorFlow writes a dilated convolution as a plain one between the two moves. This builds it as
// one again. A pass could not, without the batch losing its symbol for all that follows.
Value BatchToSpace(Value x, const Shape& block, Value crops);

}  // namespace vivace
