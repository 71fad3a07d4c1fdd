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
  std::string key;
  for (const auto& node : graph.nodes) {
    for (Value& input : node->inputs) forward(input);
    for (const auto& subgraph : node->subgraphs) MergeDuplicates(*subgraph);
    if (!node->subgraphs.empty() || node->HasEffects()) continue;

    key.assign(node->op->name()).append(" ").append(node->op->Attributes()).append("\n");
    for (const Value input : node->inputs)
      key.append(input ? std::to_string(input.id()) : "_") += ',';
    for (const ValueInfo& output : node->outputs) {
      key += NameOf(output.dtype);
      if (output.quantization)
        key += fmt::format("{}", static_cast<const void*>(&*output.quantization));
    }
    const auto [first, is_new] = first_of_kind.try_emplace(key, node.get());
    for (size_t i = 0; !is_new && i < node->outputs.size(); ++i) {
      forwards[node->outputs[i].id] = first->second->output(i);
    }
  }
  for (Value& output : graph.outputs) forward(output);
}

}  // namespace vivace
