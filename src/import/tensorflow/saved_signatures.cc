#include <algorithm>

#include "base/fail.h"
#include "base/limits.h"
#include "formats/tensor_proto.h"
#include "import/tensorflow/call.h"
#include "import/tensorflow/signatures.h"

namespace vivace::tensorflow {
namespace {

// The fields of MetaGraphDef, SignatureDef, TensorInfo and its CompositeTensor, SavedObjectGraph,
// SavedConcreteFunction, StructuredValue and TypeSpecProto.
enum { kSignatures = 5, kObjectGraph = 7 };
enum { kInputs = 1, kOutputs = 2 };
enum { kTensorName = 1, kDType = 2, kShape = 3, kSparse = 4, kComposite = 5 };
enum { kCompositeSpec = 1, kComponents = 2 };
enum { kConcreteFunctions = 2 };
enum { kArguments = 3 };
enum { kIntValue = 12, kTensorSpec = 33, kTypeSpec = 34, kBoundedSpec = 35 };
enum { kListValue = 51, kTupleValue = 52, kDictValue = 53, kNamedTupleValue = 54 };
enum { kSpecClass = 1, kSpecState = 2, kComponentCount = 4 };
enum { kSparseClass = 1, kRaggedClass = 3 };

Port DensePort(std::string name, Proto info, const Body& graph) {
  TensorSpec spec = {std::move(name), DTypeOfProto(info.Int(kDType))};
  if (info.Has(kShape)) spec.shape = ShapeOfProto(info.Message(kShape));
  return {std::move(spec), {graph.Find(info.Text(kTensorName))}};
}

// One port in place of those of a ragged tensor's values and row splits.
Port RaggedPort(std::string name, std::span<const Port> parts) {
  Port port = parts[0];
  port.spec.name = std::move(name);
  port.spec.ragged_rank = static_cast<int>(parts.size()) - 1;
  port.splits_dtype = parts.back().spec.dtype;
  for (const Port& splits : parts.subspan(1)) {
    port.tensors.push_back(splits.tensors[0]);
    if (port.spec.shape) port.spec.shape->Insert(0, kAnySize);
  }
  return port;
}

// A sparse tensor is passed as its three parts.
void AddPorts(const std::string& name, Proto info, const Body& graph, std::vector<Port>& ports) {
  const auto add_part = [&](std::string_view part, std::string_view tensor, DType dtype,
                            Shape shape) {
    ports.push_back({{fmt::format("{}/{}", name, part), dtype, shape}, {graph.Find(tensor)}});
  };
  if (info.Has(kSparse)) {
    const Proto sparse = info.Message(kSparse);
    add_part("indices", sparse.Text(2), DType::kInt64, {kAnySize, kAnySize});
    add_part("values", sparse.Text(1), DTypeOfProto(info.Int(kDType)), {kAnySize});
    add_part("dense_shape", sparse.Text(3), DType::kInt64, {kAnySize});
  } else if (info.Has(kComposite)) {
    const Proto composite = info.Message(kComposite);
    std::vector<Port> parts;
    for (const Proto component : composite.Messages(kComponents)) {
      parts.push_back(DensePort(fmt::format("{}/{}", name, parts.size()), component, graph));
    }
    if (composite.Message(kCompositeSpec).Int(kSpecClass) == kRaggedClass && !parts.empty()) {
      parts = {RaggedPort(name, parts)};
    }
    ports.insert(ports.end(), parts.begin(), parts.end());
  } else {
    ports.push_back(DensePort(name, info, graph));
  }
}

std::vector<Port> Ports(Proto signature, int field, const Body& graph) {
  std::vector<Port> ports;
  for (const auto& [name, info] : signature.Map(field)) {
    AddPorts(std::string(name), info, graph, ports);
  }
  return ports;
}

// A tensor among the arguments of a Python function, which the graph sees as one or more.
struct Argument {
  std::string_view key;  // If it was in a dict.
  int64_t parts = 1;
  bool ragged = false;
  bool ordered = true;  // Not so in a dict of several, whose own order the file does not keep.
};

void Flatten(Proto value, std::string_view key, int depth, std::vector<Argument>& arguments) {
  CheckNesting(depth, "a function's arguments");
  value.ForEachText([&](int field, std::string_view bytes) {
    const Proto inner(bytes);
    if (field == kTensorSpec || field == kBoundedSpec) {
      arguments.push_back({key});
    } else if (field == kTypeSpec && inner.Int(kSpecClass) == kRaggedClass) {
      // The state is (shape, dtype, ragged rank, type of splits). Signed numbers are stored
      // doubled.
      const std::vector<Proto> state = inner.Message(kSpecState).Message(kTupleValue).Messages(1);
      arguments.push_back({key, 1 + (state.size() > 2 ? state[2].Int(kIntValue) / 2 : 0), true});
    } else if (field == kTypeSpec) {
      arguments.push_back(
          {key, inner.Int(kSpecClass) == kSparseClass ? 3 : inner.Int(kComponentCount)});
    } else if (field == kListValue || field == kTupleValue) {
      for (const Proto item : inner.Messages(1)) Flatten(item, {}, depth + 1, arguments);
    } else if (field == kDictValue) {
      const size_t first = arguments.size();
      int keys_with_tensors = 0;
      for (const auto& [name, item] : inner.Map(1)) {
        const size_t before = arguments.size();
        Flatten(item, name, depth + 1, arguments);
        keys_with_tensors += arguments.size() > before ? 1 : 0;
      }
      if (keys_with_tensors > 1) arguments[first].ordered = false;
    } else if (field == kNamedTupleValue) {
      for (const Proto pair : inner.Messages(2))
        Flatten(pair.Message(2), pair.Text(1), depth + 1, arguments);
    }
  });
}

// The call that produces a tensor, or -1.
int CallBehind(const Body& body, Edge edge) {
  for (int hops = 0; hops < 8; ++hops) {
    const std::string_view op = body.node(edge.node).op;
    if (op.ends_with("PartitionedCall")) return edge.node;
    if (op != "Identity" || body.inputs(edge.node).empty()) break;
    edge = body.inputs(edge.node)[0];
  }
  return -1;
}

// TensorFlow 2 exports a wrapper that takes flat tensors by name, and calls the user's function.
// Sorts `inputs` as that function takes them, and returns its name. Empty if there is no such call.
std::string_view SortAsArguments(SignatureDef& signature, const Body& graph,
                                 const Library& library) {
  const int outer = CallBehind(graph, signature.outputs[0].tensors[0]);
  if (outer < 0) return {};
  const Body& wrapper = library.Find(FunctionIn(graph.node(outer), "f"));
  const int inner = wrapper.results().empty() ? -1 : CallBehind(wrapper, wrapper.results()[0]);
  if (inner < 0) return {};
  std::vector<Port> sorted;
  std::vector<Port> rest = signature.inputs;
  for (const Edge& argument : wrapper.inputs(inner)) {
    if (argument.node >=
        std::min<int64_t>(wrapper.argument_count(), std::ssize(graph.inputs(outer))))
      continue;
    const std::vector<Edge> fed = {graph.inputs(outer)[argument.node]};
    const auto port =
        std::find_if(rest.begin(), rest.end(), [&](const Port& p) { return p.tensors == fed; });
    if (port == rest.end()) continue;
    sorted.push_back(*port);
    rest.erase(port);
  }
  if (!rest.empty()) return {};
  signature.inputs = std::move(sorted);
  return FunctionIn(wrapper.node(inner), "f");
}

// Leaves `inputs` as they are unless the arguments account for them all.
void JoinRaggedParts(std::vector<Port>& inputs, const std::vector<Argument>& arguments) {
  std::vector<Port> joined;
  std::span<const Port> rest = inputs;
  for (const Argument& argument : arguments) {
    if (argument.parts < 1 || argument.parts > std::ssize(rest)) return;
    const std::span<const Port> parts = rest.first(argument.parts);
    rest = rest.subspan(argument.parts);
    if (!argument.ragged || parts.size() == 1) {
      joined.insert(joined.end(), parts.begin(), parts.end());
      continue;
    }
    const std::string_view name = argument.key.empty() ? parts[0].spec.name : argument.key;
    Port& port = joined.emplace_back(RaggedPort(std::string(name), parts));
    for (const Port& part : parts) port.spec.part_names.push_back(part.spec.name);
  }
  if (rest.empty()) inputs = std::move(joined);
}

void ReadSignature(Proto meta_graph, Proto proto, const Body& graph, const Library& library,
                   SignatureDef& signature) try {
  signature.inputs = Ports(proto, kInputs, graph);
  signature.outputs = Ports(proto, kOutputs, graph);
  for (Port& input : signature.inputs) {
    if (input.spec.shape || input.spec.ragged_rank > 0) continue;
    input.spec.shape = PlaceholderShape(graph, input.tensors[0].node);
  }
  if (signature.inputs.size() < 2 || signature.outputs.empty()) return;
  signature.needs_input_names = true;
  const std::string_view function = SortAsArguments(signature, graph, library);
  if (function.empty()) return;
  std::vector<Argument> arguments;
  const Proto saved = meta_graph.Message(kObjectGraph).Entry(kConcreteFunctions, function);
  Flatten(saved.Message(kArguments), {}, 0, arguments);
  JoinRaggedParts(signature.inputs, arguments);
  signature.needs_input_names = !std::ranges::all_of(arguments, &Argument::ordered);
} catch (const UnsupportedError& error) {
  signature.refusal = error.what();
}

}  // namespace

std::vector<SignatureDef> SavedSignatures(Proto meta_graph, const Body& graph,
                                          const Library& library) {
  std::vector<SignatureDef> signatures;
  for (const auto& [name, proto] : meta_graph.Map(kSignatures)) {
    if (name.starts_with("__saved_model_")) continue;  // The init op and the training op.
    ReadSignature(meta_graph, proto, graph, library,
                  signatures.emplace_back(SignatureDef{std::string(name)}));
  }
  // Keras 3 exports "serve", and TensorFlow Hub "default".
  for (const std::string_view name : {"default", "serve", "serving_default"}) {
    std::stable_partition(signatures.begin(), signatures.end(),
                          [&](const SignatureDef& signature) { return signature.name == name; });
  }
  return signatures;
}

}  // namespace vivace::tensorflow
