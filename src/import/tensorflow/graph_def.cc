#include "import/tensorflow/graph_def.h"

#include <charconv>

#include "base/fail.h"

namespace vivace::tensorflow {
namespace {

// The fields of GraphDef, VersionDef, NodeDef, FunctionDefLibrary, FunctionDef and OpDef.
enum { kGraphNodes = 1, kLibrary = 2, kVersions = 4 };
enum { kProducer = 1 };
enum { kName = 1, kOp = 2, kInputs = 3 };
enum { kFunctions = 1 };
enum { kSignature = 1, kFunctionNodes = 3, kResults = 4, kControlResults = 6 };
enum { kInputArguments = 2, kOutputArguments = 3 };

}  // namespace

NodeDef NodeDef::Of(Proto proto) {
  NodeDef node = {.proto = proto};
  proto.ForEachText([&](int field, std::string_view text) {
    if (field == kName) node.name = text;
    if (field == kOp) node.op = text;
  });
  if (node.op.empty()) Fail<FormatError>("node {} has no op", Quote(node.name));
  return node;
}

Body Body::OfGraph(Proto graph) {
  Body body;
  body.AddAll(graph.Messages(kGraphNodes));
  body.producer_ = graph.Message(kVersions).Int(kProducer);
  return body;
}

Body Body::OfFunction(Proto function) {
  Body body;
  const Proto signature = function.Message(kSignature);
  for (const Proto argument : signature.Messages(kInputArguments)) {
    body.arguments_[argument.Text(kName)] = body.argument_count_++;
    body.nodes_.push_back({.name = argument.Text(kName)});
  }
  body.AddAll(function.Messages(kFunctionNodes));
  std::unordered_map<std::string_view, Proto> results;
  for (const auto& [name, tensor] : function.Map(kResults)) results[name] = tensor;
  for (const Proto result : signature.Messages(kOutputArguments)) {
    body.results_.push_back(body.Find(results[result.Text(kName)].bytes()));
  }
  for (const auto& [name, node] : function.Map(kControlResults)) {
    body.results_.push_back(body.Find("^" + std::string(node.bytes())));
  }
  return body;
}

void Body::AddAll(const std::vector<Proto>& nodes) {
  places_.reserve(nodes.size());
  nodes_.reserve(nodes_.size() + nodes.size());
  for (const Proto proto : nodes) {
    const NodeDef node = NodeDef::Of(proto);
    if (!places_.emplace(node.name, size()).second) {
      Fail<FormatError>("two nodes are named {}", Quote(node.name));
    }
    nodes_.push_back(node);
  }
  inputs_.resize(nodes_.size());
}

Edge Body::Find(std::string_view tensor) const {
  Edge edge = {.control = tensor.starts_with('^')};
  std::string_view name = tensor.substr(edge.control ? 1 : 0);
  if (const auto argument = arguments_.find(name);
      argument != arguments_.end() && !(edge.control && places_.contains(name))) {
    edge.node = argument->second;
    return edge;
  }
  bool sound = true;
  if (const size_t first = name.find(':'); first != std::string_view::npos) {
    const size_t last = name.rfind(':');
    if (last > first) edge.group = name.substr(first + 1, last - first - 1);
    const char* end = name.data() + name.size();
    sound = std::from_chars(name.data() + last + 1, end, edge.index).ptr == end && edge.index >= 0;
    name = name.substr(0, first);
  }
  const auto found = places_.find(name);
  if (!sound || found == places_.end()) Fail<FormatError>("it has no tensor {}", Quote(tensor));
  edge.node = found->second;
  return edge;
}

const std::vector<Edge>& Body::inputs(int place) const {
  if (inputs_[place]) return *inputs_[place];
  std::vector<Edge> edges;
  nodes_[place].proto.ForEachText([&](int field, std::string_view text) {
    if (field == kInputs) edges.push_back(Find(text));
  });
  return inputs_[place].emplace(std::move(edges));
}

Library::Library(Proto graph) {
  for (const Proto library : graph.Messages(kLibrary)) {
    for (const Proto function : library.Messages(kFunctions)) {
      functions_[function.Leading(kSignature).Leading(kName).bytes()].proto = function;
    }
  }
}

const Body& Library::Find(std::string_view name) const {
  const auto found = functions_.find(name);
  if (found == functions_.end()) Fail<FormatError>("it has no function {}", Quote(name));
  const Function& function = found->second;
  if (!function.body) function.body = std::make_unique<Body>(Body::OfFunction(function.proto));
  return *function.body;
}

}  // namespace vivace::tensorflow
