#include "runtime/plan.h"

#include <algorithm>

#include "base/memory.h"
#include "ops/control/control.h"

namespace vivace {
namespace {

using Place = Plan::Place;

// Whether all that a node makes is a few numbers, of a size known at load.
bool IsSlight(const Node& node) {
  constexpr int64_t kMostElements = 64;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const std::optional<Shape> shape = node.output(i).shape();
    if (!shape || ElementCount(*shape) > kMostElements ||
        node.output(i).dtype() == DType::kString) {
      return false;
    }
  }
  return !node.op->traits().has_effects;
}

Place::Kind KindOf(const Plan& plan, const Plan::Step& step) {
  const OpTraits& traits = step.node->op->traits();
  if (traits.sized_by_data) return Place::kLate;
  if (traits.updates_input) {
    // One copy of a value that was just computed is cheap. That of a cache, or each of a chain, is
    // not.
    const Place& source = plan.places[plan.places[step.inputs[0]].root];
    if (source.kind == Place::kInput || source.value.node().op->traits().updates_input)
      return Place::kLate;
  }
  bool all_known = true;
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    if (step.inputs[i] < 0) continue;
    const Place::Kind kind = plan.places[step.inputs[i]].kind;
    const bool known = kind == Place::kConstant || kind == Place::kBound;
    const bool gives_sizes = i < 32 && (traits.shape_inputs >> i & 1) != 0;
    if (kind == Place::kLate || (gives_sizes && !known)) return Place::kLate;
    all_known = all_known && known;
  }
  return (all_known || traits.reads_shape_only) && IsSlight(*step.node) ? Place::kBound
                                                                        : Place::kPlanned;
}

}  // namespace

Plan::Plan(const Graph& graph, int writable_inputs)
    : input_count(static_cast<int>(graph.input_nodes.size())) {
  std::vector<int> place_of(graph.value_count, -1);
  const auto add = [&](Value value, Place::Kind kind) {
    const int place = static_cast<int>(places.size());
    places.push_back({value, kind, place});
    return place_of[value.id()] = place;
  };
  // Only constants can be without a place when they are first used.
  const auto find = [&](Value value) {
    if (!value) return -1;
    return place_of[value.id()] >= 0 ? place_of[value.id()] : add(value, Place::kConstant);
  };

  for (const auto& input : graph.input_nodes) add(input->output(), Place::kInput);
  for (const auto& node : graph.nodes) {
    if (!node->outputs.empty() && node->output().is_constant()) continue;
    Step step{.node = node.get()};
    for (const Value input : node->inputs) step.inputs.push_back(find(input));
    step.kind = KindOf(*this, step);
    const bool is_view = node->op->traits().is_view;
    for (size_t i = 0; i < node->outputs.size(); ++i) {
      step.outputs.push_back(add(node->output(i), step.kind));
      Place& place = places.back();
      if (is_view) {
        place.root = places[step.inputs[0]].root;
      } else if (step.kind == Place::kBound) {
        place.where = bound_bytes;
        const auto count = static_cast<size_t>(Product(place.value.dims()).value());
        bound_bytes += RoundUp(count * SizeOf(place.value.dtype()), sizeof(int64_t));
      }
    }
    const int carried = node->As<LoopOp>() ? static_cast<int>(node->outputs.size()) : 0;
    for (const auto& subgraph : node->subgraphs) step.subplans.emplace_back(*subgraph, carried);

    if (step.kind == Place::kLate || (step.kind == Place::kPlanned && !is_view)) {
      running.push_back(static_cast<int>(steps.size()));
    } else if (is_view && places.back().root < input_count) {
      input_views.push_back(step.outputs[0]);
    }
    steps.push_back(std::move(step));
  }
  for (const Value output : graph.outputs) outputs.push_back(find(output));
  AssignMemory(*this, writable_inputs);
}

}  // namespace vivace
