#include "graph/printer.h"

#include <unordered_map>

namespace vivace {
namespace {

class Printer {
 public:
  std::string Print(const Graph& graph, const std::string& indent) {
    Values inputs;
    for (const auto& node : graph.input_nodes) inputs.push_back(node->output());
    std::string text = indent + "graph(" + List(inputs, &Printer::Declaration) + ") {\n";
    for (const auto& node : graph.nodes) text += Print(*node, indent + "  ");
    return text + indent + "  return " + List(graph.outputs, &Printer::Name) + "\n" + indent +
           "}\n";
  }

 private:
  std::string Print(const Node& node, const std::string& indent) {
    Values outputs;
    for (size_t i = 0; i < node.outputs.size(); ++i) outputs.push_back(node.output(i));
    std::string text = indent + List(outputs, &Printer::Declaration);
    text += fmt::format("{}{}", outputs.empty() ? "" : " = ", node.op->name());
    if (const std::string attributes = node.op->Attributes(); !attributes.empty()) {
      text += "<" + attributes + ">";
    }
    text += "(" + List(node.inputs, &Printer::Name) + ")";
    text += node.origin.empty() ? "\n" : "  # " + node.origin + "\n";
    for (const auto& subgraph : node.subgraphs) text += Print(*subgraph, indent + "  ");
    return text;
  }

  std::string List(const Values& values, std::string (Printer::*print)(Value)) {
    std::string text;
    for (const Value value : values) text += (text.empty() ? "" : ", ") + (this->*print)(value);
    return text;
  }

  std::string Name(Value value) {
    if (!value) return "_";
    return "%" + std::to_string(values_.try_emplace(&value.info(), values_.size()).first->second);
  }

  std::string Declaration(Value value) {
    std::string dims = value.ranked() ? "" : "...";
    for (const Dim dim : value.info().dims.value_or(Dims())) {
      if (!dims.empty()) dims += ", ";
      dims += dim.known() ? ToString(dim) : Symbol(dim);
    }
    return fmt::format("{}: {}[{}]", Name(value), value.dtype(), dims);
  }

  std::string Symbol(Dim dim) {
    return "s" + std::to_string(symbols_.try_emplace(dim.value(), symbols_.size()).first->second);
  }

  std::unordered_map<const ValueInfo*, size_t> values_;
  std::unordered_map<int64_t, size_t> symbols_;
};

}  // namespace

std::string ToString(const Graph& graph) { return Printer().Print(graph, ""); }

}  // namespace vivace
