#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/frame.h"
#include "graph/graph.h"

namespace vivace {

using GraphRunner = std::function<std::vector<Tensor>(const Graph&, std::span<const Tensor>)>;

// Op::Evaluate, unless there is plainly nothing to compute.
void RunReferenceLoop(const Op& op, Frame& frame);

// Runs one node on its reference loop, giving each output memory of its own. There is a tensor in
// `inputs` for each of the node's, ignored where it is left out. `run` runs its subgraphs, if any.
std::vector<Tensor> EvaluateNode(const Node& node, std::span<const Tensor> inputs,
                                 Workspace& workspace, const GraphRunner& run = nullptr);

}  // namespace vivace
