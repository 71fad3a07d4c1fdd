#pragma once

#include <optional>

#include "graph/graph.h"
#include "ops/math/binary.h"

namespace vivace {

// Small patterns that several rules look for.

// The number, if `value` is a literal (or one broadcast) whose elements are all that number.
std::optional<double> UniformValue(Value value);

// Whether `node` only changes a shape, and is not there for a check.
bool IsPlainView(const Node& node);

// The same elements, before any ops that only change their shape.
Value BehindViews(Value value);

// The elements of an integer vector, if they follow from literals alone, and are `count` in number.
std::optional<Shape> LiteralIntegers(Value value, int count);

// Whether `node` applies `fn` and no activation.
bool IsPlain(const Node& node, BinaryFn fn);

// Whether `node` adds, subtracts, multiplies or divides floats, with no activation.
bool IsFloatArithmetic(const Node& node);

// Whether the two have the same shape in every call.
inline bool SameShape(Value a, Value b) { return a.ranked() && b.ranked() && a.dims() == b.dims(); }

// Whether `operand` is a constant that varies along the last axis of `x` at most, and leaves the
// shape of `x` as it is when the two are broadcast. If so, AsChannels is that constant as a vector.
bool IsPerChannel(Value operand, Value x);
Value AsChannels(Value operand, Value x);

// Whether a node is a convolution that only multiplies each pixel by its weights.
bool IsPointwiseConvolution(const Node& node);

// The i, if the node takes place i along an axis of known size, as in stack[:, i].
std::optional<int64_t> PlaceInStack(const Node& node, int axis);

}  // namespace vivace
