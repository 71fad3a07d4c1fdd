#include "graph/builder.h"

#include <algorithm>

#include "base/convert.h"
#include "base/limits.h"
#include "graph/evaluate.h"
#include "graph/infer.h"
#include "graph/leaves.h"

namespace vivace {
namespace {

thread_local Builder* current_builder = nullptr;

// Larger results stay in the graph as the way to derive them. They are computed when kernels pack
// their weights, and dropped afterwards, so a model holds no copy that nothing reads.
constexpr int64_t kLargestFolded = 4096;

// Each node has its own copy, so a very long name could fill the memory.
constexpr size_t kLongestOrigin = 1000;

bool IsSmall(Value value) {
  const std::optional<Shape> shape = value.shape();
  return shape && ElementCount(*shape) <= kLargestFolded;
}

bool AllInputs(const Node& node, bool (*holds)(Value)) {
  return std::all_of(node.inputs.begin(), node.inputs.end(),
                     [&](Value input) { return !input || holds(input); });
}

bool IsConstant(const Node& node) {
  return node.subgraphs.empty() && !node.op->traits().has_effects &&
         AllInputs(node, [](Value input) { return input.is_constant(); });
}

bool IsWorthFolding(const Node& node) {
  if (node.inputs.empty() || !AllInputs(node, [](Value x) { return x.literal() != nullptr; })) {
    return false;
  }
  // An integer kernel wants the integers that a real weight comes from, however few.
  if (node.inputs[0] && node.inputs[0].info().quantization && IsFloat(node.output().dtype())) {
    return false;
  }
  const OpTraits& traits = node.op->traits();
  if (traits.is_view) return true;
  if (traits.sized_by_data) return AllInputs(node, IsSmall);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (!IsSmall(node.output(i))) return false;
  }
  return true;
}

// The outputs of a node whose inputs are literals, or nothing if it fails on them. That is not an
// error yet: the node may be on a branch that no call takes.
std::optional<std::vector<Tensor>> TryEvaluate(const Node& node) {
  std::vector<Tensor> inputs;
  inputs.reserve(node.inputs.size());
  for (const Value input : node.inputs) inputs.push_back(input ? *input.literal() : Tensor());
  Workspace workspace;
  try {
    return EvaluateNode(node, inputs, workspace);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// The tensor that a value's contents spell out, if they are all known.
std::optional<Tensor> TensorOfContents(Value value) {
  if (!value.info().contents) return std::nullopt;
  const std::optional<Shape> numbers = KnownShape(*value.info().contents);
  if (!numbers || std::count(numbers->begin(), numbers->end(), Dim::kLowest) > 0) {
    return std::nullopt;
  }
  const std::span<const int64_t> elements(numbers->begin(), numbers->end());
  return Converted(Tensor::Of(value.shape().value(), elements), value.dtype());
}

}  // namespace

Builder::Builder(Graph& graph, Scope scope)
    : graph_(graph), outer_(std::exchange(current_builder, this)), scope_(scope) {
  if (scope == kNested && outer_ != nullptr) origin_ = outer_->origin_;
}

Builder::~Builder() { current_builder = outer_; }

Builder& Builder::Current() {
  if (current_builder == nullptr) Fail<Error>("an op was used while no graph was being built");
  return *current_builder;
}

std::unique_ptr<Node> Builder::NewNode(std::shared_ptr<const Op> op,
                                       const std::vector<DType>& dtypes) {
  auto node = std::make_unique<Node>();
  node->graph = &graph_;
  node->op = std::move(op);
  node->origin.assign(origin_, 0, kLongestOrigin);
  node->outputs.reserve(dtypes.size());
  for (const DType dtype : dtypes)
    node->outputs.push_back({node.get(), graph_.value_count++, dtype});
  return node;
}

Value Builder::AddInput(DType dtype, const std::optional<Dims>& dims) {
  auto node = NewNode(std::make_shared<OpOf<InputOp>>(InputOp{}), {dtype});
  if (dims) Refine(node->outputs[0], *dims);
  return graph_.input_nodes.emplace_back(std::move(node))->output();
}

Values Builder::AddNode(std::shared_ptr<const Op> op, Values inputs,
                        const std::vector<DType>& dtypes,
                        std::vector<std::unique_ptr<Graph>> subgraphs) {
  // One layer or op may unfold to as many nodes as some number in the file says.
  CheckNodeCount(std::ssize(graph_.nodes));
  for (Value& input : inputs) input = Localize(input);
  auto node = NewNode(std::move(op), dtypes);
  node->inputs = std::move(inputs);
  node->subgraphs = std::move(subgraphs);
  InferNode(*node);

  bool constant = IsConstant(*node);
  std::optional<std::vector<Tensor>> folded;
  if (constant && IsWorthFolding(*node)) {
    folded = TryEvaluate(*node);
    constant = false;
  } else if (dtypes.size() == 1) {
    if (auto tensor = TensorOfContents(node->output())) folded = {*tensor};
  }

  Values outputs;
  for (size_t i = 0; i < dtypes.size(); ++i) {
    node->outputs[i].constant = constant;
    outputs.push_back(folded
                          ? AddNode(std::make_shared<OpOf<LiteralOp>>(LiteralOp{{}, (*folded)[i]}),
                                    {}, {dtypes[i]})[0]
                          : node->output(i));
  }
  if (!folded) graph_.nodes.push_back(std::move(node));
  return outputs;
}

void Builder::SetOutputs(const Values& outputs) {
  graph_.outputs.clear();
  for (const Value output : outputs) graph_.outputs.push_back(Localize(output));
}

Value Builder::Localize(Value value) {
  if (!value || value.node().graph == &graph_) return value;
  if (const auto found = localized_.find(&value.info()); found != localized_.end()) {
    return found->second;
  }
  if (scope_ != kNested || outer_ == nullptr) Fail<Error>("a value of another graph was used");

  Value local;
  if (value.is_constant()) {
    // With its derivation, so that kernels inside a loop can pack it.
    const Node& node = value.node();
    // The inputs are copied deepest first, so that a long chain does not become a deep recursion.
    const auto is_missing = [&](Value input) {
      return input && !localized_.contains(&input.info());
    };
    for (Values path(node.inputs.rbegin(), node.inputs.rend()); !path.empty();) {
      const Value last = path.back();
      if (is_missing(last)) {
        const Values& inputs = last.node().inputs;
        if (std::any_of(inputs.begin(), inputs.end(), is_missing)) {
          path.insert(path.end(), inputs.rbegin(), inputs.rend());
          continue;
        }
        Localize(last);
      }
      path.pop_back();
    }
    std::vector<DType> dtypes;
    for (const ValueInfo& output : node.outputs) dtypes.push_back(output.dtype);
    local = AddNode(node.op, node.inputs, dtypes)[value.index()];
  } else {
    captures_.push_back(outer_->Localize(value));
    local = AddInput(value.dtype(), value.info().dims);
    local.info().contents = value.info().contents;
  }
  local.info().quantization = value.info().quantization;
  return localized_[&value.info()] = local;
}

Value Input(DType dtype, const std::optional<Dims>& dims) {
  return Builder::Current().AddInput(dtype, dims);
}

Value Literal(Tensor value) {
  const DType dtype = value.dtype();
  return Emit(LiteralOp{{}, std::move(value)}, {}, dtype);
}

Value Weight(int part, const TensorView& value) {
  return Emit(WeightOp{{}, part, value.shape()}, {}, value.dtype());
}

Value Scalar(double value, DType dtype) { return Literal(Converted(Tensor::Scalar(value), dtype)); }

Value Int(int64_t value) { return Literal(Tensor::Scalar(value)); }

Value Ints(const std::vector<int64_t>& values) {
  return Literal(Tensor::Of<int64_t>({static_cast<int64_t>(values.size())}, values));
}

void RequireSameDType(Value a, Value b) {
  if (a && b && a.dtype() != b.dtype()) {
    Fail<InputError>("its operands are {} and {}, but must be of one type", a.dtype(), b.dtype());
  }
}

void RequireDType(Value value, DType dtype, std::string_view role) {
  if (value && value.dtype() != dtype) {
    Fail<InputError>("{} is {}, but must be {}", role, value.dtype(), dtype);
  }
}

}  // namespace vivace
