#include "eval/interpreter.h"

#include "eval/constants.h"
#include "graph/evaluate.h"

namespace vivace {
namespace {

// For each value, the place of the last node that reads it: past the end for an output.
std::vector<size_t> LastUses(const Graph& graph) {
  std::vector<size_t> last_use(graph.value_count);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const Value input : graph.nodes[i]->inputs) {
      if (input) last_use[input.id()] = i;
    }
  }
  for (const Value output : graph.outputs) last_use[output.id()] = graph.nodes.size();
  return last_use;
}

std::string InputsLeadingTo(const Node& target) {
  const Graph& graph = *target.graph;
  std::vector<bool> seen(graph.value_count);
  for (Values pending = target.inputs; !pending.empty();) {
    const Value value = pending.back();
    pending.pop_back();
    if (!value || seen[value.id()]) continue;
    seen[value.id()] = true;
    pending.insert(pending.end(), value.node().inputs.begin(), value.node().inputs.end());
  }
  constexpr int kMostNamed = 4;
  std::string names;
  std::string_view previous;  // The tensors of a ragged input have one name.
  int count = 0;
  for (const auto& input : graph.input_nodes) {
    if (!seen[input->output().id()] || input->origin.empty() || input->origin == previous) continue;
    previous = input->origin;
    names += (count++ > 0 ? ", " : "") + Quote(input->origin);
  }
  if (count == 0 || count > kMostNamed) return "";
  return fmt::format("input{} {}, ", count > 1 ? "s" : "", names);
}

}  // namespace

void RethrowAt(const Node& node) {
  if (node.origin.empty())
    RethrowWithContext(fmt::format("{}at {}", InputsLeadingTo(node), node.op->name()));
  RethrowWithContext(fmt::format("{}at {}", InputsLeadingTo(node), Quote(node.origin)));
}

std::vector<Tensor> Interpret(const Graph& graph, std::span<const Tensor> inputs,
                              const Source& source, Workspace& workspace) {
  if (inputs.size() != graph.input_nodes.size()) {
    Fail<InputError>("{} tensors were given to a graph that takes {}", inputs.size(),
                     graph.input_nodes.size());
  }
  const GraphRunner run = [&](const Graph& subgraph, std::span<const Tensor> arguments) {
    return Interpret(subgraph, arguments, source, workspace);
  };
  const std::vector<size_t> last_use = LastUses(graph);
  std::vector<Tensor> values(graph.value_count);
  for (size_t i = 0; i < inputs.size(); ++i) values[graph.input(i).id()] = inputs[i];

  for (size_t place = 0; place < graph.nodes.size(); ++place) {
    const Node& node = *graph.nodes[place];
    if (const std::optional<Tensor> leaf = LeafValue(node, source)) {
      values[node.output().id()] = *leaf;
      continue;
    }
    std::vector<Tensor> operands;
    for (const Value input : node.inputs) operands.push_back(input ? values[input.id()] : Tensor());
    try {
      std::vector<Tensor> results = EvaluateNode(node, operands, workspace, run);
      for (size_t i = 0; i < results.size(); ++i)
        values[node.outputs[i].id] = std::move(results[i]);
    } catch (const Error&) {
      RethrowAt(node);
    }
    for (const Value input : node.inputs) {
      if (input && last_use[input.id()] == place) values[input.id()] = Tensor();
    }
  }

  std::vector<Tensor> outputs;
  outputs.reserve(graph.outputs.size());
  for (const Value output : graph.outputs) outputs.push_back(values[output.id()]);
  return outputs;
}

std::vector<Tensor> Interpret(const Graph& graph, std::span<const Tensor> inputs) {
  Workspace workspace;
  return Interpret(graph, inputs, Source(), workspace);
}

}  // namespace vivace
