#include "eval/constants.h"

#include <algorithm>
#include <unordered_map>

#include "eval/interpreter.h"
#include "graph/evaluate.h"
#include "graph/leaves.h"
#include "kernels/elementwise/elementwise.h"
#include "ops/array/layout.h"

namespace vivace {
namespace {

// The nodes that `value` derives from, each after its inputs. Not recursive: chains can be long.
std::vector<const Node*> Derivation(Value value) {
  std::vector<const Node*> order;
  std::unordered_map<const Node*, size_t> inputs_visited = {{&value.node(), 0}};
  for (std::vector<const Node*> path = {&value.node()}; !path.empty();) {
    const Node* node = path.back();
    const size_t next = inputs_visited[node]++;
    if (next == node->inputs.size()) {
      order.push_back(node);
      path.pop_back();
    } else if (const Value input = node->inputs[next];
               input && inputs_visited.try_emplace(&input.node(), 0).second) {
      path.push_back(&input.node());
    }
  }
  return order;
}

// On the reference loop, this would be most of the time to load such a file.
Tensor MoveFirstAxisLast(const Tensor& x) {
  Shape shape = x.shape().From(1);
  const int64_t columns = ElementCount(shape);
  shape.push_back(x.dim(0));
  const auto buffer = std::make_shared<Buffer>(x.byte_size());
  Transposer().Run(x.bytes(), 1, x.dim(0), columns, buffer->data());
  return {TensorView(x.dtype(), shape, buffer->data()), buffer};
}

Tensor Replay(Value value, const std::vector<const Node*>& derivation, const Source& source) {
  std::unordered_map<const Node*, std::vector<Tensor>> results;
  Workspace workspace;
  for (const Node* node : derivation) {
    if (const std::optional<Tensor> leaf = LeafValue(*node, source)) {
      results[node] = {*leaf};
      continue;
    }
    std::vector<Tensor> operands;
    for (const Value input : node->inputs) {
      operands.push_back(input ? results[&input.node()][input.index()] : Tensor());
    }
    if (MovesFirstAxisLast(*node)) {
      results[node] = {MoveFirstAxisLast(operands[0])};
      continue;
    }
    try {
      results[node] = EvaluateNode(*node, operands, workspace);
    } catch (const Error&) {
      RethrowAt(*node);
    }
  }
  return results[&value.node()][value.index()];
}

}  // namespace

bool MovesFirstAxisLast(const Node& node) {
  const auto* op = node.As<TransposeOp>();
  return op != nullptr && node.output().dtype() == DType::kFloat32 && node.input(0).ranked() &&
         op->order.back() == 0 && std::is_sorted(op->order.begin(), op->order.end() - 1);
}

std::optional<Tensor> LeafValue(const Node& node, const Source& source) {
  if (const auto* literal = node.As<LiteralOp>()) return literal->value;
  if (const auto* weight = node.As<WeightOp>()) return source.parts.at(weight->part).Read();
  return std::nullopt;
}

Tensor EvaluateConstant(Value value, const Source& source) {
  if (const std::optional<Tensor> leaf = LeafValue(value.node(), source)) return *leaf;
  return Replay(value, Derivation(value), source);
}

std::string DescribeDerivation(Value value) {
  std::unordered_map<const Node*, size_t> places;
  std::string text;
  for (const Node* node : Derivation(value)) {
    text +=
        fmt::format("\n{} {} {}", node->op->name(), node->op->Attributes(), node->output().dtype());
    for (const Value input : node->inputs) {
      text += input ? fmt::format(" {}.{}", places[&input.node()], input.index()) : " _";
    }
    places.emplace(node, places.size());
  }
  return text + fmt::format(".{}", value.index());
}

std::optional<Tensor> EvaluateLiteral(Value value) {
  if (const Tensor* literal = value.literal()) return *literal;
  if (!value.is_constant()) return std::nullopt;
  const std::vector<const Node*> derivation = Derivation(value);
  const auto is_weight = [](const Node* node) { return node->As<WeightOp>() != nullptr; };
  if (std::any_of(derivation.begin(), derivation.end(), is_weight)) return std::nullopt;
  return Replay(value, derivation, Source());
}

}  // namespace vivace
