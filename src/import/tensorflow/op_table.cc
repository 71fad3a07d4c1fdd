#include "import/tensorflow/op_table.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "graph/builder.h"
#include "import/tensorflow/input_checks.h"
#include "import/tensorflow/ops/families.h"
#include "import/tensorflow/scope.h"

namespace vivace::tensorflow {
namespace {

std::vector<std::string_view> Words(std::string_view text) {
  std::vector<std::string_view> words;
  for (size_t start = 0; start < text.size(); start += words.back().size() + 1) {
    words.push_back(text.substr(start, text.find(' ', start) - start));
  }
  return words;
}

// How many outputs come before those of this name.
int64_t GroupStart(const NodeDef& node, std::string_view group) {
  const OpDef* op = group.empty() ? nullptr : FindOp(node.op);
  if (op == nullptr || op->outputs.empty()) return 0;
  int64_t start = 0;
  for (const std::string_view word : Words(op->outputs)) {
    const size_t star = word.find('*');
    if (word.substr(0, star) == group) return start;
    start += star == word.npos
                 ? 1
                 : std::clamp<int64_t>(CountIn(node, word.substr(star + 1)), 0, INT32_MAX);
  }
  Fail<FormatError>("node {} has no output {}", Quote(node.name), Quote(group));
}

std::string_view WhyRefused(std::string_view op) {
  if (op.find("PyFunc") != op.npos) return "it runs Python";
  if (op == "ReadFile" || op == "MatchingFiles") return "it reads files";
  if (op == "WriteFile" || op.starts_with("Save")) return "it writes files";
  if (op == "XlaCallModule") return "it holds a program for XLA, not TensorFlow's ops";
  return "";
}

constexpr std::string_view kLayerToken = "vivace:";

Results CallLayer(const Call& call) {
  const std::string token = call.Text("token");
  int64_t layer = -1;
  std::from_chars(token.data() + kLayerToken.size(), token.data() + token.size(), layer);
  return call.context().call_layer(layer, call.Inputs());
}

const OpDef* DefinitionOf(const Call& call) {
  static constexpr OpDef kStandIn = {"PyFuncStateless", CallLayer};
  const bool stands_in = call.context().call_layer && call.node().op == kStandIn.names &&
                         call.Text("token").starts_with(kLayerToken);
  return stands_in ? &kStandIn : FindOp(call.node().op);
}

Items Dispatch(const Call& call, const OpDef* op) {
  if (op == nullptr && call.context().library().Has(call.node().op)) {
    return Inline(call.context().library().Find(call.node().op), call.items(), call.context());
  }
  if (op != nullptr && op->kind == OpDef::kPassing) return op->convert(call);
  if (std::optional<Items> checked = CheckInputs(call))
    return op->convert(Call(call.node(), std::move(*checked), call.context()));
  return op->convert(call);
}

// What is refused before the node is even looked at.
Refusal RefusalBefore(const Call& call, const OpDef* op) {
  Refusal refusal;
  if (op == nullptr) {
    if (call.context().library().Has(call.node().op)) return {};
    refusal = call.Refuse(Refusal::kUnsupported, WhyRefused(call.node().op));
  } else if (op->kind == OpDef::kPassing) {
    return {};
  }
  for (const Item& item : call.items()) {
    if (const auto* earlier = std::get_if<Refusal>(&item)) refusal.Add(*earlier);
  }
  return refusal;
}

}  // namespace

std::span<const OpFamily> OpFamilies() {
  static const OpFamily kFamilies[] = {
      {"Elementwise math", ElementwiseOps()},
      {"Reductions and sorting", ReductionOps()},
      {"Shapes and constants", ShapeOps()},
      {"Slicing and joining", ArrayOps()},
      {"Gather, scatter and segments", IndexingOps()},
      {"Matrices", MatrixOps()},
      {"Neural networks", NetworkOps()},
      {"Recurrent cells", RecurrentOps()},
      {"Gradients", GradientOps()},
      {"Control flow", ControlOps()},
      {"Tensor lists and arrays", ListOps()},
      {"Variables", VariableOps()},
      {"Lookup tables", TableOps()},
      {"Strings", StringOps()},
      {"TensorFlow Text", TextOps()},
      {"Decision forests", ForestOps()},
      {"Ragged tensors", RaggedOps()},
      {"Sparse tensors", SparseOps()},
      {"tf.Example", ExampleOps()},
      {"Images", ImageOps()},
      {"Colors", ColorOps()},
      {"Signals and audio", SignalOps()},
      {"Random numbers", RandomOps()},
  };
  return kFamilies;
}

std::vector<std::string_view> NamesOf(const OpDef& op) { return Words(op.names); }

const OpDef* FindOp(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const OpDef*> ops(1024);
    for (const OpFamily& family : OpFamilies()) {
      for (const OpDef& op : family.ops) {
        for (const std::string_view alias : NamesOf(op)) ops[alias] = &op;
      }
    }
    return ops;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? nullptr : found->second;
}

Item Outputs::At(const NodeDef& node, const Edge& edge) const {
  if (refusal) return refusal;
  const int64_t place = GroupStart(node, edge.group) + edge.index;
  if (place >= std::ssize(items)) {
    Fail<FormatError>("node {} has no output {}", Quote(node.name), place);
  }
  return items[place];
}

Outputs Guarded(const Call& call, FunctionRef<Items()> convert) {
  try {
    return {convert()};
  } catch (const Refusal& refusal) {
    return {.refusal = refusal};
  } catch (const UnsupportedError& error) {
    return {.refusal = call.Refuse(Refusal::kUnsupported, error.what())};
  } catch (const InputError& error) {
    return {.refusal = call.Refuse(Refusal::kDamaged, error.what())};
  }
}

Outputs Convert(const Call& call) {
  call.context().CountNode();
  const OpDef* op = DefinitionOf(call);
  if (Refusal refusal = RefusalBefore(call, op)) return {.refusal = std::move(refusal)};
  const Origin origin{std::string(call.node().name)};
  return Guarded(call, [&] { return Dispatch(call, op); });
}

}  // namespace vivace::tensorflow
