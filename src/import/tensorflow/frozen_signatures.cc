#include <algorithm>

#include "base/fail.h"
#include "formats/tensor_proto.h"
#include "import/tensorflow/op_table.h"
#include "import/tensorflow/signatures.h"

namespace vivace::tensorflow {
namespace {

// The fields of AttrValue.
enum { kType = 6, kShape = 7 };

bool IsPlaceholder(const NodeDef& node) { return node.op.starts_with("Placeholder"); }
bool HasDefault(const NodeDef& node) { return node.op == "PlaceholderWithDefault"; }

// Whether a node that nothing consumes is a result, and not something left over or run at start.
bool IsResult(const NodeDef& node) {
  const OpDef* op = FindOp(node.op);
  return !IsPlaceholder(node) && node.op != "Const" && node.op != "NoOp" && node.op != "Assert" &&
         (op == nullptr || op->kind != OpDef::kEffect);
}

std::vector<std::string> UnconsumedNodes(const Body& graph) {
  std::vector<bool> consumed(graph.size());
  for (int node = 0; node < graph.size(); ++node) {
    for (const Edge& input : graph.inputs(node)) consumed[input.node] = true;
  }
  // The markers of TensorFlow 1's branches and loops hang off a Switch or are an Exit.
  const auto is_marker = [&](int node) {
    const std::vector<Edge>& inputs = graph.inputs(node);
    return !inputs.empty() && graph.node(inputs[0].node).op == "Switch";
  };
  std::vector<std::string> names;
  for (int node = 0; node < graph.size(); ++node) {
    if (consumed[node] || !IsResult(graph.node(node)) || is_marker(node)) continue;
    names.emplace_back(graph.node(node).name);
  }
  return names;
}

std::vector<bool> NeededNodes(const Body& graph, const std::vector<Port>& outputs) {
  std::vector<bool> needed(graph.size());
  std::vector<Edge> pending;
  for (const Port& output : outputs) pending.push_back(output.tensors[0]);
  while (!pending.empty()) {
    const int node = pending.back().node;
    pending.pop_back();
    if (needed[node]) continue;
    needed[node] = true;
    pending.insert(pending.end(), graph.inputs(node).begin(), graph.inputs(node).end());
  }
  return needed;
}

Port OutputPort(const Body& graph, std::string_view name) try {
  const Edge edge = graph.Find(name);
  if (edge.control) Fail<FormatError>("it is not a tensor");
  if (name.ends_with(":0")) name.remove_suffix(2);
  return {{std::string(name)}, {edge}};
} catch (const FormatError&) {
  std::string ends;
  for (const std::string& end : UnconsumedNodes(graph)) {
    if (ends.size() < 200) ends += (ends.empty() ? "" : ", ") + Quote(end);
  }
  Fail<InputError>("the graph has no output {}. It ends in {}.", Quote(name), ends);
}

}  // namespace

std::optional<Shape> PlaceholderShape(const Body& graph, int place) {
  const NodeDef& node = graph.node(place);
  const Proto attribute = node.Attribute("shape");
  if (!IsPlaceholder(node) || !attribute.Has(kShape)) return std::nullopt;
  const std::optional<Shape> shape = ShapeOfProto(attribute.Message(kShape));
  // Until this version of the format, a shape that was not fully known was written as a scalar's.
  constexpr int64_t kFirstWithScalars = 22;
  const bool ambiguous =
      shape && shape->empty() && node.op == "Placeholder" && graph.producer() < kFirstWithScalars;
  return ambiguous ? std::nullopt : shape;
}

std::vector<SignatureDef> FrozenSignatures(const Body& graph, std::vector<std::string> outputs) {
  if (outputs.empty()) outputs = UnconsumedNodes(graph);
  if (outputs.empty()) Fail<FormatError>("the graph computes nothing. Name its outputs=[...]");
  SignatureDef plain = {"serving_default"};
  for (const std::string& name : outputs) plain.outputs.push_back(OutputPort(graph, name));
  SignatureDef full = {"all_inputs", {}, plain.outputs};

  const std::vector<bool> needed = NeededNodes(graph, plain.outputs);
  for (int place = 0; place < graph.size(); ++place) {
    const NodeDef& node = graph.node(place);
    if (!needed[place] || !IsPlaceholder(node)) continue;
    const DType dtype = DTypeOfProto(node.Attribute("dtype").Int(kType));
    full.inputs.push_back(
        {{std::string(node.name), dtype, PlaceholderShape(graph, place)}, {{place}}});
    if (!HasDefault(node)) plain.inputs.push_back(full.inputs.back());
  }
  if (plain.inputs.size() == full.inputs.size()) return {plain};
  return {plain, full};
}

}  // namespace vivace::tensorflow
