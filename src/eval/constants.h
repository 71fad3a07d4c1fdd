#pragma once

#include <optional>
#include <string>

#include "graph/graph.h"
#include "graph/module.h"

namespace vivace {

// The tensor of a literal or a weight, or nothing for any other node.
std::optional<Tensor> LeafValue(const Node& node, const Source& source);

// Computes a constant value by replaying its derivation on the weights in `source`.
Tensor EvaluateConstant(Value value, const Source& source);

// Text that two constants share only if they are computed alike, in whichever graphs they are.
std::string DescribeDerivation(Value value);

// The tensor of a value that follows from literals alone, however large. Nothing for any other.
std::optional<Tensor> EvaluateLiteral(Value value);

// Whether a node is the transpose that files need which keep their float weights' outputs first.
bool MovesFirstAxisLast(const Node& node);

}  // namespace vivace
