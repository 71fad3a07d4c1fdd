#pragma once

#include <string>

#include "graph/graph.h"
#include "graph/state.h"

namespace vivace {

// Ops that run in the order in which they were added, whether or not anything uses their results.

// `id` is the variable's place in Module::variables. A read sees the writes before it.
Value ReadVariable(int id, const Variable& variable);
void WriteVariable(int id, const Variable& variable, Value value);

// The variable that a node reads, or writes, or else -1.
int VariableRead(const Node& node);
int VariableWritten(const Node& node);

// Fails the call with an InputError that has this message, unless every element is true.
void Assert(Value condition, std::string message);

}  // namespace vivace
