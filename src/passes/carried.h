#pragma once

#include "graph/graph.h"

namespace vivace {

// Has a loop that takes a stack apart and builds it again, turn by turn, carry the parts instead.
// KerasHub's cache is such a stack, of every layer's keys and values. Each is then updated in
// place.
void CarryPartsOfStacks(Graph& graph);

}  // namespace vivace
