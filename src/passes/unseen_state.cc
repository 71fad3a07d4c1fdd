#include "passes/unseen_state.h"

#include <algorithm>
#include <unordered_set>

#include "ops/control/effects.h"
#include "ops/control/mutable_table.h"

namespace vivace {
namespace {

bool TouchesState(const Node& node) {
  return VariableRead(node) >= 0 || VariableWritten(node) >= 0;
}

// The nodes that the outputs and the checks need.
std::unordered_set<const Node*> SeenNodes(const Graph& graph) {
  std::unordered_set<const Node*> seen;
  for (const Value output : graph.outputs) seen.insert(&output.node());
  for (auto next = graph.nodes.rbegin(); next != graph.nodes.rend(); ++next) {
    const Node& node = **next;
    if (node.MustRun() && !TouchesState(node)) seen.insert(&node);
    if (!seen.contains(&node)) continue;
    for (const Value input : node.inputs) {
      if (input) seen.insert(&input.node());
    }
  }
  return seen;
}

}  // namespace

bool HidesState(const Node& node) {
  if (UsesMutableTable(node)) return true;
  for (const auto& subgraph : node.subgraphs) {
    for (const auto& inner : subgraph->nodes) {
      if (TouchesState(*inner) || HidesState(*inner)) return true;
    }
  }
  return false;
}

void DropUnseenState(Module& module) {
  if (module.variables.empty()) return;
  std::unordered_set<const Node*> seen;
  for (const Function& function : module.functions) {
    if (function.graph) seen.merge(SeenNodes(*function.graph));
  }
  const auto shows_state = [](const Node* node) {
    return TouchesState(*node) || HidesState(*node);
  };
  if (std::any_of(seen.begin(), seen.end(), shows_state)) return;
  for (Function& function : module.functions) {
    if (!function.graph) continue;
    std::erase_if(function.graph->nodes,
                  [&](const auto& node) { return !seen.contains(node.get()); });
  }
  module.variables.clear();
}

}  // namespace vivace
