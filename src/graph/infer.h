#pragma once

#include "graph/graph.h"

namespace vivace {

// Runs a node's shape rule on what is known of its inputs, and adds what it learns to what is known
// of its outputs. A size that stays unknown gets a new symbol. Throws InputError if the inputs can
// never fit.
void InferNode(Node& node);

// Adds `dims` to what is known of a value. They must hold in every call: nothing checks them.
void Refine(ValueInfo& value, const Dims& dims);

// What is known of the elements of an integer scalar or vector, if its length is known and small.
std::optional<Dims> KnownContents(Value value);

}  // namespace vivace
