// A graph model is a GraphDef in JSON, whose constants lie apart, with a few ops of its own.

#include <algorithm>
#include <map>
#include <set>

#include "base/convert.h"
#include "base/fail.h"
#include "formats/tensor_proto.h"
#include "import/tensorflow/import.h"
#include "import/tensorflow/schema.h"
#include "import/tfjs/import.h"

namespace vivace::tfjs {
namespace {

Json With(const Json& object, const std::string& key, Json value) {
  Json::Object members = object.is_null() ? Json::Object() : object.AsObject();
  std::erase_if(members, [&](const auto& member) { return member.first == key; });
  members.emplace_back(key, std::move(value));
  return Json(std::move(members));
}

Json::Array Items(const Json& list) { return list.is_null() ? Json::Array() : list.AsArray(); }

Json Node(const std::string& name, const std::string& op, Json::Array inputs,
          Json attributes = {}) {
  return Json(Json::Object{{"name", Json(name)},
                           {"op", Json(op)},
                           {"input", Json(std::move(inputs))},
                           {"attr", std::move(attributes)}});
}

// The converter narrows int64 and float64 weights, and leaves the graph's types as they were.
Json TensorJson(const Tensor& weight, const Json& declared) {
  DType dtype = weight.dtype();
  for (const DType wide : {DType::kInt64, DType::kFloat64, DType::kFloat16, DType::kUInt8}) {
    const int code = DataTypeOf(wide);
    const bool is_declared =
        declared.is_int() ? declared.AsInt() == code : declared == DataTypeName(code);
    if (is_declared && dtype != DType::kString) dtype = wide;
  }
  const Tensor value = Converted(weight, dtype);
  Json::Array dims;
  for (const int64_t size : value.shape()) dims.push_back(With({}, "size", Json(size)));
  const Json tensor = With(With({}, "dtype", Json(int64_t{DataTypeOf(dtype)})), "tensor_shape",
                           With({}, "dim", Json(dims)));
  if (dtype != DType::kString) {
    return With(tensor, "raw_content",
                Json(std::string(reinterpret_cast<const char*>(value.bytes()), value.byte_size())));
  }
  Json::Array strings;
  for (const std::string_view text : value.values<std::string_view>())
    strings.emplace_back(std::string(text));
  return With(tensor, "raw_strings", Json(strings));
}

// Rewrites the nodes of a graph or a function as TensorFlow's own.
class Nodes {
 public:
  Nodes(const std::map<std::string, Tensor>& weights, bool in_function)
      : weights_(weights), suffix_(in_function ? ":output:0" : "") {}

  Json::Array Take() { return std::move(nodes_); }

  void Add(const Json& node, const std::string& weight_name) {
    const Json& op = node.At("op");
    if (const auto weight = weights_.find(weight_name); op == "Const" && weight != weights_.end()) {
      const Json tensor = TensorJson(weight->second, node["attr"]["dtype"]["type"]);
      nodes_.push_back(With(node, "attr", With(node["attr"], "value", With({}, "tensor", tensor))));
    } else if (op == "Const" && HasNoValues(node["attr"]["value"]["tensor"])) {
      Fail<FormatError>("its manifest lacks the weight {}", Quote(weight_name));
    } else if (op == "Prelu") {
      AddPrelu(node.At("name").AsString(), node.At("input").At(0), node.At("input").At(1));
    } else if (op == "_FusedConv2D" || op == "_FusedMatMul" || op == "FusedDepthwiseConv2dNative") {
      AddFused(node, op.AsString().substr(op.AsString().find("Fused") + 5));
    } else {
      nodes_.push_back(node);
    }
  }

 private:
  static bool HasNoValues(const Json& tensor) {
    return tensor.is_null() || std::ranges::none_of(tensor.AsObject(), [](const auto& member) {
             return member.first.ends_with("Val") || member.first.ends_with("Content");
           });
  }

  Json Emit(const std::string& name, const std::string& op, Json::Array inputs,
            Json attributes = {}) {
    nodes_.push_back(Node(name, op, std::move(inputs), std::move(attributes)));
    return Json(name + suffix_);
  }

  void AddPrelu(const std::string& name, const Json& x, const Json& slopes) {
    const Json below = Emit(name + "/_below", "Relu", {Emit(name + "/_negated", "Neg", {x})});
    const Json scaled =
        Emit(name + "/_scaled", "Mul", {Emit(name + "/_slopes", "Neg", {slopes}), below});
    Emit(name, "AddV2", {Emit(name + "/_above", "Relu", {x}), scaled});
  }

  void AddFused(const Json& node, const std::string& base) {
    static const std::map<std::string, std::string, std::less<>> kOps = {
        {"Qmlhc0FkZA==", "BiasAdd"}, {"UmVsdQ==", "Relu"},
        {"UmVsdTY=", "Relu6"},       {"RWx1", "Elu"},
        {"UHJlbHU=", "Prelu"},       {"U2lnbW9pZA==", "Sigmoid"},
        {"VGFuaA==", "Tanh"},        {"TGVha3lSZWx1", "LeakyRelu"},
        {"Tm9PcA==", "Identity"}};
    const std::string& name = node.At("name").AsString();
    const Json& inputs = node.At("input");
    const Json& attributes = node["attr"];
    Json y = Emit(name + "/_plain", base, {inputs.At(0), inputs.At(1)}, attributes);
    size_t next = 2;
    for (const Json& encoded : Items(attributes["fused_ops"]["list"]["s"])) {
      const auto op = kOps.find(encoded.AsString());
      if (op == kOps.end())
        Fail<UnsupportedError>("node {} fuses an op that is not known", Quote(name));
      const std::string step = fmt::format("{}/_{}", name, nodes_.size());
      if (op->second == "Prelu") {
        AddPrelu(step, y, inputs.At(next++));
        y = Json(step + suffix_);
      } else if (op->second == "BiasAdd") {
        y = Emit(step, op->second, {y, inputs.At(next++)}, attributes);
      } else {
        y = Emit(step, op->second, {y}, With(attributes, "alpha", attributes["leakyrelu_alpha"]));
      }
    }
    Emit(name, "Identity", {y});
  }

  const std::map<std::string, Tensor>& weights_;
  std::string suffix_;
  Json::Array nodes_;
};

std::string NodeOf(const std::string& tensor) { return tensor.substr(0, tensor.find(':')); }

// The handle that the initializer gives also waits for the table to be filled, which is done at
// load.
std::string TableBehind(const Json& file, const Json& tensor) {
  std::map<std::string, Json> sources;
  for (const Json& node : Items(file["modelInitializer"]["node"])) {
    if (node["op"] == "Identity") sources[node.At("name").AsString()] = node.At("input").At(0);
  }
  std::string name = NodeOf(tensor.AsString());
  while (sources.contains(name)) name = NodeOf(sources.extract(name).mapped().AsString());
  return name;
}

// The initializer is a second graph, which fills tables. From TensorFlow 2 on it gives their
// handles, which the first graph takes as inputs; before, both had the tables' nodes.
void AddInitialized(const Json& file, const Json& signature, Nodes& nodes) {
  const Json& handles = file["initializerSignature"]["outputs"];
  const std::string prefix = handles.is_null() ? "" : "_initializer/";
  std::map<std::string, std::string> tables;  // By the placeholder that takes each.
  for (const auto& [key, input] :
       handles.is_null() ? Json::Object() : signature.At("inputs").AsObject()) {
    for (const auto& handle : handles.AsObject()) {
      if (input["resourceId"].is_null() ||
          handle.second["resourceId"].Dump() != input["resourceId"].Dump())
        continue;
      tables[NodeOf(input.At("name").AsString())] =
          prefix + TableBehind(file, handle.second.At("name"));
    }
  }
  std::set<std::string> names;
  for (const Json& node : file.At("modelTopology").At("node").AsArray()) {
    const std::string& name = *names.insert(node.At("name").AsString()).first;
    nodes.Add(tables.contains(name) ? Node(name, "Identity", {Json(tables[name])}) : node, name);
  }
  for (const Json& node : Items(file["modelInitializer"]["node"])) {
    const std::string& name = node.At("name").AsString();
    Json::Array inputs = Items(node["input"]);
    for (Json& input : inputs) {
      input = Json(
          std::string(input.AsString()).insert(input.AsString().starts_with('^') ? 1 : 0, prefix));
    }
    if (names.contains(prefix + name)) continue;
    nodes.Add(With(With(node, "name", Json(prefix + name)), "input", Json(inputs)), name);
  }
}

std::vector<NamedTensor> PortsOf(const Json& ports) {
  std::vector<NamedTensor> named;
  for (const auto& [key, port] : ports.is_null() ? Json::Object() : ports.AsObject()) {
    if (!port["resourceId"].is_null()) continue;
    const std::string name = key.ends_with(":0") ? key.substr(0, key.size() - 2) : key;
    named.push_back({name, port["name"].is_null() ? key : port["name"].AsString()});
  }
  return named;
}

}  // namespace

Source ReadGraphModel(const Json& file, const std::vector<Source::Part>& weights) {
  std::map<std::string, Tensor> by_name;
  for (const Source::Part& weight : weights) by_name[weight.name] = weight.value;
  const Json& newer = file["userDefinedMetadata"]["signature"];
  const Json& signature = newer.is_null() ? file["signature"] : newer;
  const Json& topology = file.At("modelTopology");

  Nodes nodes(by_name, false);
  AddInitialized(file, signature, nodes);
  Json::Array functions = Items(topology["library"]["function"]);
  for (Json& function : functions) {
    Nodes inner(by_name, true);
    for (const Json& node : Items(function["nodeDef"])) inner.Add(node, node.At("name").AsString());
    function = With(function, "nodeDef", Json(inner.Take()));
  }
  const Json graph = With(With(topology, "node", Json(nodes.Take())), "library",
                          With({}, "function", Json(functions)));
  return ReadGraphDef("TensorFlow.js graph model",
                      EncodeJsonProto(graph, tensorflow::GraphDefFields()),
                      PortsOf(signature["inputs"]), PortsOf(signature["outputs"]));
}

}  // namespace vivace::tfjs
