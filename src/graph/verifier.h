#pragma once

#include "graph/graph.h"

namespace vivace {

// Checks what every importer and pass must keep true, in subgraphs too: each value is defined in
// its own graph before it is used, has an id of its own, is constant only if its inputs are, and
// has a shape that its op's rule agrees with. Throws Error, since a failure is a fault in vivace.
void Verify(const Graph& graph);

}  // namespace vivace
