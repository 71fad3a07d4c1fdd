#pragma once

#include <span>
#include <vector>

#include "graph/frame.h"
#include "graph/graph.h"
#include "graph/module.h"

namespace vivace {

// Runs a graph node by node on the reference loops, with no plan and no shared memory: the oracle
// for every pass and kernel. A result may share the memory of an input or a constant. Changes to
// the workspace's state are left for the caller to commit.
std::vector<Tensor> Interpret(const Graph& graph, std::span<const Tensor> inputs,
                              const Source& source, Workspace& workspace);

// The same, for a graph without weights or state.
std::vector<Tensor> Interpret(const Graph& graph, std::span<const Tensor> inputs);

// In a catch block: throws the current error again, saying at which node it arose and which of its
// graph's inputs lead there. An input is named by the origin of its node.
[[noreturn]] void RethrowAt(const Node& node);

}  // namespace vivace
