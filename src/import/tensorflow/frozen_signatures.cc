#include <algorithm>
#include <set>

#include "base/fail.h"
#include "formats/tensor_proto.h"
#include "import/tensorflow/op_table.h"
#include "import/tensorflow/signatures.h"

namespace vivace::tensorflow {
namespace {

// The fields of AttrValue.
enum { kList = 1, kType = 6, kShape = 7 };

bool IsPlaceholder(const NodeDef& node) { return node.op.starts_with("Placeholder"); }
bool HasDefault(const NodeDef& node) { return node.op == "PlaceholderWithDefault"; }

// Whether a node that nothing consumes is a result, and not something left over or run at start.
bool IsResult(const NodeDef& node) {
  const OpDef* op = FindOp(node.op);
  return !IsPlaceholder(node) && node.op != "Const" && node.op != "NoOp" && node.op != "Assert" &&
         !node.op.starts_with("Queue") && node.op != "MakeIterator" &&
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

// It gives a batch of data that a program would have put in.
bool IsSource(const NodeDef& node) {
  return node.op.starts_with("QueueDequeue") || node.op == "IteratorGetNext" ||
         node.op == "IteratorGetNextSync";
}

using Tensors = std::set<std::pair<int, int>>;  // By node and output.

// Those that must be fed, or may be.
Tensors OpenTensors(const Body& graph, const std::vector<Port>& outputs, const Tensors& fed) {
  Tensors open;
  std::vector<bool> seen(graph.size());
  std::vector<Edge> pending;
  for (const Port& output : outputs) pending.push_back(output.tensors[0]);
  while (!pending.empty()) {
    const Edge edge = pending.back();
    pending.pop_back();
    if (fed.contains({edge.node, edge.index})) continue;
    const NodeDef& node = graph.node(edge.node);
    if (IsPlaceholder(node) || IsSource(node)) open.emplace(edge.node, edge.index);
    if (seen[edge.node] || IsSource(node)) continue;
    seen[edge.node] = true;
    pending.insert(pending.end(), graph.inputs(edge.node).begin(), graph.inputs(edge.node).end());
  }
  return open;
}

// A graph does not list the types of its tensors, but nearly every op has an attribute for that.
DType TypeOf(const NodeDef& node, size_t output) {
  for (const char* name : {"component_types", "output_types", "Tdense"}) {
    const std::vector<int64_t> types = node.Attribute(name).Message(kList).Ints(kType);
    if (output < types.size()) return DTypeOfProto(types[output]);
  }
  const auto is_one_of = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts,
                               [&](std::string_view start) { return node.op.starts_with(start); });
  };
  if (is_one_of({"ReadFile", "ReaderRead"})) return DType::kString;
  if (is_one_of({"Equal", "NotEqual", "Less", "Greater", "Logical"})) return DType::kBool;
  if (is_one_of({"Resize"}) && node.op != "ResizeNearestNeighbor") return DType::kFloat32;
  for (const char* name : {"dtype", "out_type", "output_type", "DstT", "Tout", "Tparams"}) {
    if (node.Attribute(name).Has(kType)) return DTypeOfProto(node.Attribute(name).Int(kType));
  }
  if (is_one_of({"Decode"})) return DType::kUInt8;
  if (is_one_of({"Shape", "Size"})) return DType::kInt32;
  if (is_one_of({"ArgM", "Where"})) return DType::kInt64;
  return node.Attribute("T").Has(kType) ? DTypeOfProto(node.Attribute("T").Int(kType))
                                        : DType::kFloat32;
}

std::optional<Shape> ShapeOf(const Body& graph, int place, size_t output) {
  const NodeDef& node = graph.node(place);
  if (IsPlaceholder(node)) return PlaceholderShape(graph, place);
  const bool dequeues = node.op.starts_with("QueueDequeue") && !graph.inputs(place).empty();
  const Proto list = dequeues ? graph.node(graph.inputs(place)[0].node).Attribute("shapes")
                              : node.Attribute(IsSource(node) ? "output_shapes" : "_output_shapes");
  const std::vector<Proto> shapes = list.Message(kList).Messages(kShape);
  std::optional<Shape> shape = output < shapes.size() ? ShapeOfProto(shapes[output]) : std::nullopt;
  if (shape && dequeues && graph.inputs(place).size() > 1) shape->Insert(0, kAnySize);
  if (shape && !shape->empty() && !dequeues) (*shape)[0] = kAnySize;  // It was that of training.
  return shape;
}

Port InputPort(const Body& graph, int place, int output) {
  const NodeDef& node = graph.node(place);
  const std::string name =
      output == 0 ? std::string(node.name) : fmt::format("{}:{}", node.name, output);
  return {{name, TypeOf(node, output), ShapeOf(graph, place, output)},
          {{.node = place, .index = output}}};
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

std::vector<SignatureDef> FrozenSignatures(const Body& graph,
                                           const std::vector<std::string>& inputs,
                                           std::vector<std::string> outputs) {
  if (outputs.empty()) outputs = UnconsumedNodes(graph);
  if (outputs.empty()) Fail<FormatError>("the graph computes nothing. Name its outputs=[...]");
  SignatureDef plain = {"serving_default"};
  for (const std::string& name : outputs) plain.outputs.push_back(OutputPort(graph, name));
  Tensors fed;
  for (const std::string& name : inputs) {
    const Edge edge = graph.Find(name);
    if (edge.control || !fed.emplace(edge.node, edge.index).second) {
      Fail<FormatError>("inputs=... names {} twice, or it is not a tensor", Quote(name));
    }
    plain.inputs.push_back(InputPort(graph, edge.node, edge.index));
  }
  SignatureDef full = {"all_inputs", plain.inputs, plain.outputs};
  for (const auto& [place, output] : OpenTensors(graph, plain.outputs, fed)) {
    full.inputs.push_back(InputPort(graph, place, output));
    if (!HasDefault(graph.node(place))) plain.inputs.push_back(full.inputs.back());
  }
  if (plain.inputs.size() == full.inputs.size()) return {plain};
  return {plain, full};
}

}  // namespace vivace::tensorflow
