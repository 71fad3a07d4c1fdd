#include "passes/rewrite.h"

#include <algorithm>

#include "graph/infer.h"

namespace vivace {

void Rewriter::Apply(Graph& graph, std::span<const Rule> rules) {
  for (const auto& node : graph.nodes) {
    for (const auto& subgraph : node->subgraphs) Apply(*subgraph, rules);
  }
  if (rules.empty()) Rewriter(graph).SortAndPrune();
  // Each sweep follows whole chains, so a few are enough. Stopping early loses speed, nothing else.
  constexpr int kMostSweeps = 16;
  for (int sweep = 0; sweep < kMostSweeps && !rules.empty(); ++sweep) {
    Rewriter rewriter(graph);
    const bool changed = rewriter.Sweep(rules);
    if (graph.value_count > rewriter.first_new_value_ || changed) rewriter.SortAndPrune();
    if (!changed) break;
  }
}

Rewriter::Rewriter(Graph& graph)
    : graph_(graph), sizes_(graph, *this), first_new_value_(graph.value_count) {}

bool Rewriter::Sweep(std::span<const Rule> rules) {
  CountNewNodes();
  for (const Value output : graph_.outputs) ++uses_[output.id()];
  const Builder builder(graph_);
  bool changed = false;
  const size_t count = graph_.nodes.size();
  first_uses_.reserve(count);
  for (size_t i = 0; i < count; ++i) changed |= Visit(*graph_.nodes[i], rules);
  return changed;
}

bool Rewriter::Visit(Node& node, std::span<const Rule> rules) {
  bool became_constant = false;
  for (Value& input : node.inputs) {
    const Value before = std::exchange(input, Resolve(input));
    became_constant |= input && input.is_constant() && !before.is_constant();
  }
  if (IsDead(node) || node.HasEffects()) return false;
  const Origin origin(node.origin);
  if (became_constant && node.subgraphs.empty()) return Replace(node, Rebuild(node, node.inputs));
  sizes_.NoteFactors(node);
  for (const Rule rule : rules) {
    if (rule(node, *this)) return true;
  }
  sizes_.NoteShape(node);
  if (node.input(0)) {
    int& last = last_first_use_[node.input(0).id()];
    first_uses_.push_back({&node, std::exchange(last, static_cast<int>(first_uses_.size()))});
  }
  return false;
}

int Rewriter::Uses(Value value) const { return uses_[Resolve(value).id()]; }

std::vector<Node*> Rewriter::EarlierUsers(Value value) const {
  std::vector<Node*> users;
  for (int use = last_first_use_[value.id()]; use >= 0; use = first_uses_[use].before) {
    if (!IsDead(*first_uses_[use].user)) users.push_back(first_uses_[use].user);
  }
  std::ranges::reverse(users);
  return users;
}

bool Rewriter::Replace(Value old, Value replacement) {
  CountNewNodes();
  replacement = Resolve(replacement);
  if (old.dtype() != replacement.dtype()) {
    Fail<Error>("a pass replaced {} by {}", old.dtype(), replacement.dtype());
  }
  if (replacement.id() >= first_new_value_ && old.ranked()) Refine(replacement.info(), old.dims());
  forwards_[old.id()] = replacement;
  uses_[replacement.id()] += std::exchange(uses_[old.id()], 0);
  ReleaseIfDead(old.node());
  return true;
}

bool Rewriter::Replace(const Node& old, const Values& replacements) {
  for (size_t i = 0; i < old.outputs.size(); ++i) {
    if (uses_[old.outputs[i].id] > 0) Replace(old.output(i), replacements[i]);
  }
  return true;
}

void Rewriter::CountNewNodes() {
  uses_.resize(graph_.value_count);
  forwards_.resize(graph_.value_count);
  last_first_use_.resize(graph_.value_count, -1);
  for (; counted_nodes_ < graph_.nodes.size(); ++counted_nodes_) {
    for (const Value input : graph_.nodes[counted_nodes_]->inputs) {
      if (input) ++uses_[Resolve(input).id()];
    }
  }
}

bool Rewriter::IsDead(const Node& node) const {
  return std::all_of(node.outputs.begin(), node.outputs.end(),
                     [&](const ValueInfo& output) { return uses_[output.id] == 0; }) &&
         !node.MustRun();
}

void Rewriter::ReleaseIfDead(Node& node) {
  for (std::vector<Node*> pending = {&node}; !pending.empty();) {
    Node& next = *pending.back();
    pending.pop_back();
    if (!IsDead(next)) continue;
    for (Value input : next.inputs) {
      input = Resolve(input);
      if (input && --uses_[input.id()] == 0) pending.push_back(&input.node());
    }
  }
}

Value Rewriter::Resolve(Value value) const {
  while (value && value.id() < static_cast<int>(forwards_.size()) && forwards_[value.id()]) {
    value = forwards_[value.id()];
  }
  return value;
}

void Rewriter::SortAndPrune() {
  enum Mark : uint8_t { kDead, kLive, kEntered };
  struct Entry {
    Mark mark = kDead;
    size_t next_input = 0;
  };
  const int count = static_cast<int>(graph_.nodes.size());
  std::vector<Entry> entries(count);
  std::vector<int> producers(graph_.value_count, -1);  // Graph inputs have none.
  std::vector<int> stack;
  for (int place = 0; place < count; ++place) {
    for (const ValueInfo& output : graph_.nodes[place]->outputs) producers[output.id] = place;
    if (graph_.nodes[place]->MustRun()) stack.push_back(place);
  }
  // Marks a node, and says whether it had the mark before that one.
  const auto advance = [&](int place, Mark mark) {
    if (place < 0 || entries[place].mark != mark - 1) return false;
    entries[place].mark = mark;
    return true;
  };

  for (Value& output : graph_.outputs) stack.push_back(producers[(output = Resolve(output)).id()]);
  while (!stack.empty()) {
    const int place = stack.back();
    stack.pop_back();
    if (!advance(place, kLive)) continue;
    for (Value& input : graph_.nodes[place]->inputs) {
      if (input) stack.push_back(producers[(input = Resolve(input)).id()]);
    }
  }

  // The order stays as it was, but that a new node moves up to just before its first user.
  std::vector<std::unique_ptr<Node>> sorted;
  sorted.reserve(count);
  for (int root = 0; root < count; ++root) {
    if (advance(root, kEntered)) stack.push_back(root);
    while (!stack.empty()) {
      std::unique_ptr<Node>& node = graph_.nodes[stack.back()];
      size_t& next_input = entries[stack.back()].next_input;
      if (next_input == node->inputs.size()) {
        sorted.push_back(std::move(node));
        stack.pop_back();
      } else if (const Value input = node->inputs[next_input++];
                 input && advance(producers[input.id()], kEntered)) {
        stack.push_back(producers[input.id()]);
      }
    }
  }
  graph_.nodes = std::move(sorted);
}

std::string JoinOrigins(const Node& first, const Node& second) {
  constexpr size_t kLongest = 120;
  if (first.origin.empty()) return second.origin;
  const bool adds_nothing = first.origin.ends_with(second.origin) || first.origin.size() > kLongest;
  return adds_nothing ? first.origin : first.origin + " + " + second.origin;
}

Values Rebuild(const Node& node, Values inputs, std::shared_ptr<const Op> op) {
  std::vector<DType> dtypes;
  dtypes.reserve(node.outputs.size());
  for (const ValueInfo& output : node.outputs) dtypes.push_back(output.dtype);
  if (!op) op = node.op;
  return Builder::Current().AddNode(std::move(op), std::move(inputs), dtypes);
}

}  // namespace vivace
