#pragma once

#include <string>

#include "graph/graph.h"

namespace vivace {

// Checks on shapes. Each gives `x` again, and fails the call with an InputError when shapes are
// bound. Unlike Assert, they cost a warm call nothing, and leave a batch free to be cut. One that
// is known to hold at load adds no node.

// That `x` has the shape of `other`, or as many elements on `axis` as that has on `other_axis`.
Value WithSameShape(Value x, Value other);
Value WithSameSize(Value x, int axis, Value other, int other_axis);

// That a bool scalar, which follows from shapes, is true.
Value Provided(Value x, Value condition, std::string message);

// Whether a node is one of these, which a pass may not drop as it drops other views.
bool IsCheck(const Node& node);

}  // namespace vivace
