#include "graph/verifier.h"

#include <unordered_set>

#include "graph/infer.h"

namespace vivace {
namespace {

[[noreturn]] void Broken(const Node& node, std::string_view fault) {
  Fail<Error>("the graph is broken at {} of {}: {}", node.op->name(), Quote(node.origin), fault);
}

void VerifyShapes(const Node& node) {
  Node copy{.op = node.op, .inputs = node.inputs, .outputs = node.outputs};
  for (ValueInfo& output : copy.outputs) output.node = &copy;
  try {
    InferNode(copy);
  } catch (const InputError& error) {
    Broken(node, error.what());
  }
}

}  // namespace

void Verify(const Graph& graph) {
  // By address, so that a dangling value is found without being followed.
  std::unordered_set<const ValueInfo*> defined(graph.value_count);
  std::vector<bool> taken(graph.value_count);
  const auto define = [&](const Node& node) {
    if (node.graph != &graph) Broken(node, "it belongs to another graph");
    for (const ValueInfo& output : node.outputs) {
      if (output.node != &node || output.id >= graph.value_count || taken[output.id]) {
        Broken(node, "an output is not its own");
      }
      taken[output.id] = true;
      defined.insert(&output);
    }
  };

  for (const auto& node : graph.input_nodes) define(*node);
  for (const auto& node : graph.nodes) {
    const bool constant = !node->outputs.empty() && node->outputs[0].constant;
    for (const Value input : node->inputs) {
      if (!input) continue;
      if (!defined.contains(&input.info())) Broken(*node, "an input is not defined before it");
      if (constant && !input.is_constant()) Broken(*node, "it is constant, but an input is not");
    }
    VerifyShapes(*node);
    for (const auto& subgraph : node->subgraphs) Verify(*subgraph);
    define(*node);
  }
  for (const Value output : graph.outputs) {
    if (!output || !defined.contains(&output.info())) {
      Fail<Error>("the graph is broken: an output is not defined in it");
    }
  }
}

}  // namespace vivace
