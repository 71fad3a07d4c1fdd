#pragma once

#include "graph/graph.h"

namespace vivace {

// Whether it can be proved that each row of every output depends on that row of the inputs alone,
// so that a batch may be cut anywhere. False if the graph has state or assertions.
bool RowsAreIndependent(const Graph& graph);

}  // namespace vivace
