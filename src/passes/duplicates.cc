#include <string>
#include <unordered_map>

#include "passes/rules.h"

namespace vivace {

void MergeDuplicates(Graph& graph) {
  std::unordered_map<std::string, const Node*> first_of_kind(graph.nodes.size());
  std::vector<Value> forwards(graph.value_count);
  const auto forward = [&](Value& value) {
    if (value && forwards[value.id()]) value = forwards[value.id()];
  };
  for (const auto& node : graph.nodes) {
    for (Value& input : node->inputs) forward(input);
    for (const auto& subgraph : node->subgraphs) MergeDuplicates(*subgraph);
    if (!node->subgraphs.empty() || node->HasEffects()) continue;

    std::string key = std::string(node->op->name()) + ' ' + node->op->Attributes() + '\n';
    for (const Value input : node->inputs) key += (input ? std::to_string(input.id()) : "_") + ",";
    for (const ValueInfo& output : node->outputs) {
      key += NameOf(output.dtype);
      if (output.quantization)
        key += fmt::format("{}", static_cast<const void*>(&*output.quantization));
    }
    const auto [first, is_new] = first_of_kind.try_emplace(std::move(key), node.get());
    for (size_t i = 0; !is_new && i < node->outputs.size(); ++i) {
      forwards[node->outputs[i].id] = first->second->output(i);
    }
  }
  for (Value& output : graph.outputs) forward(output);
}

}  // namespace vivace
