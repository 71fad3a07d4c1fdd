#include "passes/carried.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "graph/infer.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/control/control.h"
#include "passes/match.h"
#include "passes/rewrite.h"

namespace vivace {
namespace {

using Replacements = std::unordered_map<int, Value>;  // By the id of the value that goes.

void Replace(Values& values, const Replacements& replacements) {
  for (Value& value : values) {
    if (value && replacements.contains(value.id())) value = replacements.at(value.id());
  }
}

struct Stacked {
  int axis;
  Values parts;
};

std::optional<Stacked> AsStack(Value x) {
  const auto* concat = x.node().As<ConcatOp>();
  if (concat == nullptr || !x.ranked()) return std::nullopt;
  Stacked stack = {ResolveAxis(concat->axis, x.rank())};
  for (const Value input : x.node().inputs) {
    const auto* expand = input.node().As<ExpandDimsOp>();
    if (expand == nullptr || ResolveAxis(expand->axis, x.rank()) != stack.axis) return std::nullopt;
    stack.parts.push_back(input.node().input(0));
  }
  return stack;
}

// Carried value number `index` is given by the body as `next`. Gives the body an input and an
// output for each part in its place, unless it never takes a part.
bool SplitInBody(Graph& body, int index, const Stacked& next) {
  const Value whole = body.input(index);
  const int64_t count = std::ssize(next.parts);
  if (!whole.ranked() || whole.rank() != body.outputs[1 + index].rank() ||
      whole.dim(next.axis) != count)
    return false;
  std::vector<std::pair<Value, int64_t>> taken;
  for (const auto& node : body.nodes) {
    const std::optional<int64_t> place =
        node->input(0) == whole ? PlaceInStack(*node, next.axis) : std::nullopt;
    if (place) taken.emplace_back(node->output(), *place);
  }
  if (taken.empty()) return false;

  Builder builder(body);
  Dims dims = whole.dims();
  dims.Erase(next.axis);
  Values parts;
  for (int64_t i = 0; i < count; ++i) parts.push_back(builder.AddInput(whole.dtype(), dims));
  Replacements replacements = {{whole.id(), Stack(parts, next.axis)}};
  for (const auto& [value, place] : taken) replacements[value.id()] = parts[place];

  const auto output = body.outputs.erase(body.outputs.begin() + 1 + index);
  body.outputs.insert(output, next.parts.begin(), next.parts.end());
  for (const auto& node : body.nodes) Replace(node->inputs, replacements);
  Replace(body.outputs, replacements);
  auto& inputs = body.input_nodes;
  std::rotate(inputs.begin() + index + 1, inputs.end() - count, inputs.end());
  inputs.erase(inputs.begin() + index);
  return true;
}

// Builds a loop that carries the parts, with the body of `node`, and returns what stands for the
// outputs of that. Builds nothing, and returns nothing, if there is no stack to split.
Values SplitLoop(Node& node) {
  Graph& body = *node.subgraphs[0];
  Values inputs = node.inputs;
  // Each split, of a part too: where it was, along which axis, and into how many.
  struct Split {
    int index;
    int axis;
    int count;
  };
  std::vector<Split> splits;
  for (int index = 0; index + 1 < std::ssize(body.outputs);) {
    const std::optional<Stacked> next = AsStack(body.outputs[1 + index]);
    if (!next || !SplitInBody(body, index, *next)) {
      ++index;
      continue;
    }
    const Split& split =
        splits.emplace_back(Split{index, next->axis, static_cast<int>(next->parts.size())});
    Values parts;
    for (int i = 0; i < split.count; ++i) parts.push_back(At(inputs[1 + index], split.axis, i));
    inputs.insert(inputs.erase(inputs.begin() + 1 + index), parts.begin(), parts.end());
  }
  if (splits.empty()) return {};
  Prune(body);

  std::vector<DType> dtypes;
  for (size_t i = 1; i < body.outputs.size(); ++i) dtypes.push_back(body.outputs[i].dtype());
  Values results =
      Builder::Current().AddNode(node.op, inputs, dtypes, std::exchange(node.subgraphs, {}));
  for (auto split = splits.rbegin(); split != splits.rend(); ++split) {
    const auto first = results.begin() + split->index;
    *first = Stack(Values(first, first + split->count), split->axis);
    results.erase(first + 1, first + split->count);
  }
  return results;
}

}  // namespace

// A loop may hold checks, which a rule could not keep in their order.
void CarryPartsOfStacks(Graph& graph) {
  if (std::ranges::none_of(graph.nodes, [](const auto& node) { return !node->subgraphs.empty(); }))
    return;
  const Builder builder(graph);
  Replacements replacements;
  std::vector<std::unique_ptr<Node>> old = std::exchange(graph.nodes, {});
  for (std::unique_ptr<Node>& node : old) {
    Replace(node->inputs, replacements);
    for (const auto& subgraph : node->subgraphs) CarryPartsOfStacks(*subgraph);
    const Origin origin(node->origin);
    const Values results = node->As<LoopOp>() ? SplitLoop(*node) : Values();
    for (size_t i = 0; i < results.size(); ++i) {
      if (node->output(i).ranked()) Refine(results[i].info(), node->output(i).dims());
      replacements[node->output(i).id()] = results[i];
    }
    if (results.empty()) graph.nodes.push_back(std::move(node));
  }
  Replace(graph.outputs, replacements);
  if (!replacements.empty()) Prune(graph);
}

}  // namespace vivace
