#pragma once

#include "graph/graph.h"

namespace vivace {

// Where a graph reads a large variable, changes a part and writes it back, as to a key-value cache,
// has it change that part in place, and read the variable with no copy. It comes after all rules.
void UpdateStateInPlace(Graph& graph);

}  // namespace vivace
