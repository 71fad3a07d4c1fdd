#pragma once

#include "graph/graph.h"

namespace vivace {

// Runs every pass. The graph then computes the same, but for rounding, in fewer and larger steps.
void Optimize(Graph& graph);

}  // namespace vivace
