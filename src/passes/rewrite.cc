#include "passes/rewrite.h"

#include <algorithm>
#include <unordered_map>

#include "graph/infer.h"

namespace vivace {

void Rewriter::Apply(Graph& graph, std::span<const Rule> rules) {
  for (const auto& node : graph.nodes) {
    for (const auto& subgraph : node->subgraphs) Apply(*subgraph, rules);
  }
  Rewriter(graph).SortAndPrune();
  // Each sweep follows whole chains, so a few are enough. Stopping early loses speed, nothing else.
  constexpr int kMostSweeps = 16;
  for (int sweep = 0; sweep < kMostSweeps && !rules.empty(); ++sweep) {
    Rewriter rewriter(graph);
    const bool changed = rewriter.Sweep(rules);
    if (graph.value_count > rewriter.first_new_value_ || changed) rewriter.SortAndPrune();
    if (!changed) break;
  }
}

Rewriter::Rewriter(Graph& graph) : graph_(graph), first_new_value_(graph.value_count) {
  CountNewNodes();
  for (const Value output : graph.outputs) ++uses_[output.id()];
}

bool Rewriter::Sweep(std::span<const Rule> rules) {
  const Builder builder(graph_);
  bool changed = false;
  const size_t count = graph_.nodes.size();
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
  for (const Rule rule : rules) {
    if (rule(node, *this)) return true;
  }
  if (node.input(0)) first_users_[node.input(0).id()].push_back(&node);
  return false;
}

int Rewriter::Uses(Value value) const { return uses_[Resolve(value).id()]; }

std::vector<Node*> Rewriter::EarlierUsers(Value value) const {
  std::vector<Node*> users = first_users_[value.id()];
  std::erase_if(users, [&](const Node* user) { return IsDead(*user); });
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
  first_users_.resize(graph_.value_count);
  for (; counted_nodes_ < graph_.nodes.size(); ++counted_nodes_) {
    for (const Value input : graph_.nodes[counted_nodes_]->inputs) {
      if (input) ++uses_[Resolve(input).id()];
    }
  }
}

bool Rewriter::IsDead(const Node& node) const {
  return std::all_of(node.outputs.begin(), node.outputs.end(),
                     [&](const ValueInfo& output) { return uses_[output.id] == 0; }) &&
         !node.HasEffects();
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
    size_t place;
    Mark mark = kDead;
    size_t next_input = 0;
  };
  std::unordered_map<const Node*, Entry> entries(graph_.nodes.size());
  std::vector<Node*> stack;
  for (size_t i = 0; i < graph_.nodes.size(); ++i) {
    entries[graph_.nodes[i].get()].place = i;
    if (graph_.nodes[i]->HasEffects()) stack.push_back(graph_.nodes[i].get());
  }
  // Marks a node, and says whether it had the mark before that one. Graph inputs have no entry.
  const auto advance = [&](const Node* node, Mark mark) {
    const auto found = entries.find(node);
    if (found == entries.end() || found->second.mark != mark - 1) return false;
    found->second.mark = mark;
    return true;
  };

  for (Value& output : graph_.outputs) stack.push_back(&(output = Resolve(output)).node());
  while (!stack.empty()) {
    Node* node = stack.back();
    stack.pop_back();
    if (!advance(node, kLive)) continue;
    for (Value& input : node->inputs) {
      if (input) stack.push_back(&(input = Resolve(input)).node());
    }
  }

  // The order stays as it was, but that a new node moves up to just before its first user.
  std::vector<std::unique_ptr<Node>> sorted;
  for (const auto& root : graph_.nodes) {
    if (advance(root.get(), kEntered)) stack.push_back(root.get());
    while (!stack.empty()) {
      const Node* node = stack.back();
      Entry& entry = entries[node];
      if (entry.next_input == node->inputs.size()) {
        sorted.push_back(std::move(graph_.nodes[entry.place]));
        stack.pop_back();
      } else if (const Value input = node->inputs[entry.next_input++];
                 input && advance(&input.node(), kEntered)) {
        stack.push_back(&input.node());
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
  return Builder::Current().AddNode(op ? std::move(op) : node.op, std::move(inputs), dtypes);
}

}  // namespace vivace
