#include "import/tensorflow/frames.h"

#include <algorithm>
#include <unordered_set>

#include "base/fail.h"

namespace vivace::tensorflow {
namespace {

template <typename T>
bool Contains(const std::vector<T>& items, const T& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

[[noreturn]] void ThrowTangled() {
  Fail<UnsupportedError>("it is not part of a loop or a branch as TensorFlow builds them");
}

}  // namespace

std::string_view PlainName(std::string_view op) { return op.substr(op.starts_with("Ref") ? 3 : 0); }

Frames::Frames(const Body& body, std::span<const Edge> fetches, std::function<bool(int)> is_fed)
    : body_(body), is_fed_(std::move(is_fed)), guards_(body.size()) {
  std::vector<bool> seen(body.size());
  for (std::vector<Edge> pending(fetches.begin(), fetches.end()); !pending.empty();) {
    const int node = pending.back().node;
    pending.pop_back();
    if (seen[node] || is_fed_(node)) continue;
    seen[node] = true;
    pending.insert(pending.end(), body.inputs(node).begin(), body.inputs(node).end());
  }
  for (int node = 0; node < body.size(); ++node) {
    if (!seen[node]) continue;
    const std::vector<Edge>& inputs = body.inputs(node);
    if (Is(node, "Enter")) enters_[FrameOf(node)].push_back({node});
    if (Is(node, "Switch") && inputs.size() > 1) switches_[inputs[1].node].push_back(node);
    if (Is(node, "Exit") && !inputs.empty()) exits_[inputs[0].node].push_back(node);
  }
}

std::string_view Frames::FrameOf(int enter) const {
  return body_.node(enter).Attribute("frame_name").bytes();
}

bool Frames::Is(int node, std::string_view op) const {
  return PlainName(body_.node(node).op) == op;
}

Edge Frames::Input(int node, size_t i) const {
  const std::vector<Edge>& inputs = body_.inputs(node);
  if (i >= inputs.size() || inputs[i].control) ThrowTangled();
  return inputs[i];
}

Frames::Loop::Carried Frames::CarriedBy(int switch_node) const {
  const int merge = Input(switch_node, 0).node;
  if (!Is(merge, "Merge")) ThrowTangled();
  Loop::Carried carried = {merge, switch_node, Input(merge, 0), Input(merge, 1)};
  if (Is(carried.next.node, "Enter")) std::swap(carried.first, carried.next);
  if (!Is(carried.first.node, "Enter")) ThrowTangled();
  return carried;
}

const Frames::Loop& Frames::LoopOf(int exit) {
  const int exit_switch = Input(exit, 0).node;
  const int condition = Input(exit_switch, 1).node;
  if (!Is(exit_switch, "Switch") || !Is(condition, "LoopCond")) ThrowTangled();
  if (const auto found = loops_.find(condition); found != loops_.end()) return found->second;

  Loop loop = {.condition = condition,
               .enters = enters_[FrameOf(CarriedBy(exit_switch).first.node)]};
  for (const int node : switches_[condition]) {
    for (const int end : exits_[node]) loop.exits.emplace_back(end, loop.carried.size());
    loop.carried.push_back(CarriedBy(node));
  }
  return loops_[condition] = std::move(loop);
}

std::vector<Edge> Frames::ForwardInputs(int node) const {
  if (is_fed_(node)) return {};
  std::vector<Edge> inputs = body_.inputs(node);
  std::erase_if(inputs, [&](const Edge& edge) { return Is(edge.node, "NextIteration"); });
  return inputs;
}

Frames::Guards Frames::GuardsFromInputs(int node) {
  Guards guards;
  bool first = true;
  for (const Edge& input : ForwardInputs(node)) {
    const Guards more = GuardsOf(input);
    if (Is(node, "Merge") && !std::exchange(first, false) && !input.control) {
      std::erase_if(guards, [&](const Guard& guard) { return !Contains(more, guard); });
      continue;
    }
    for (const Guard& guard : more) {
      if (!Contains(guards, guard)) guards.push_back(guard);
    }
  }
  return guards;
}

Frames::Guards Frames::GuardsOf(const Edge& edge) {
  std::unordered_set<int> entered;
  for (std::vector<int> pending = {edge.node}; !guards_[edge.node];) {
    const int node = pending.back();
    const size_t before = pending.size();
    for (const Edge& input : ForwardInputs(node)) {
      if (!guards_[input.node]) pending.push_back(input.node);
    }
    if (pending.size() == before) {
      guards_[node] = GuardsFromInputs(node);
      pending.pop_back();
    } else if (!entered.insert(node).second) {
      ThrowTangled();
    }
  }
  Guards guards = guards_[edge.node].value();
  if (edge.control || !Is(edge.node, "Switch") || is_fed_(edge.node)) return guards;
  Edge predicate = Input(edge.node, 1);
  while (Is(predicate.node, "Identity") && !is_fed_(predicate.node)) {
    predicate = Input(predicate.node, 0);
  }
  if (!Is(predicate.node, "LoopCond")) {
    guards.push_back({predicate, edge.index == 1 || edge.group == "output_true"});
  }
  return guards;
}

Frames::Choice Frames::ChoiceOf(int merge) {
  const std::vector<Edge>& inputs = body_.inputs(merge);
  if (inputs.size() > 2 && !inputs[2].control) ThrowTangled();
  const Guards second = GuardsOf(Input(merge, 1));
  for (const Guard& guard : GuardsOf(Input(merge, 0))) {
    if (!Contains(second, {guard.predicate, !guard.value})) continue;
    const int if_false = guard.value ? 1 : 0;
    return {guard.predicate, {inputs[if_false], inputs[1 - if_false]}, {if_false, 1 - if_false}};
  }
  ThrowTangled();
}

std::vector<Edge> Frames::InputsOf(const Choice& choice) {
  std::vector<Edge> outside;
  std::unordered_set<int> seen;
  for (std::vector<Edge> pending = {choice.results[0], choice.results[1]}; !pending.empty();) {
    const int node = pending.back().node;
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    const Guards guards = GuardsOf({.node = node, .control = true});
    if (Contains(guards, {choice.predicate, false}) || Contains(guards, {choice.predicate, true})) {
      pending.insert(pending.end(), body_.inputs(node).begin(), body_.inputs(node).end());
    } else {
      outside.push_back({node});
    }
  }
  return outside;
}

}  // namespace vivace::tensorflow
