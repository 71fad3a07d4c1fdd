#pragma once

#include <string>

#include "graph/graph.h"

namespace vivace {

// The graph as text, a node to a line, with values and symbols numbered in order of appearance:
//
//   graph(%0: float32[s0, 4]) {
//     %1: float32[4, 2] = Weight<part=1>()  # dense
//     %2: float32[s0, 2] = MatMul(%0, %1)  # dense
//     return %2
//   }
std::string ToString(const Graph& graph);

}  // namespace vivace
