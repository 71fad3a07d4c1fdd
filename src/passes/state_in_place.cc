#include "passes/state_in_place.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ops/control/effects.h"
#include "passes/unseen_state.h"

namespace vivace {
namespace {

// A smaller variable is copied in less time than it takes to bind its users in mid-run.
constexpr int64_t kFewestElements = 4 << 10;

using Places = std::unordered_map<const Node*, int64_t>;

// The variable that a node reads, if it is of the kind to keep in place. Otherwise -1.
int LargeVariableRead(const Node& node) {
  if (VariableRead(node) < 0 || node.op->traits().sized_by_data ||
      node.output().dtype() == DType::kString)
    return -1;
  return ElementCount(node.output().shape().value()) >= kFewestElements ? VariableRead(node) : -1;
}

// Turns "read, update, write" into "update in place, read". Returns the variables concerned.
std::unordered_set<int> FuseUpdates(Graph& graph) {
  struct History {
    int64_t last_read = -1;
    int64_t last_write = -1;
  };
  std::unordered_map<int, History> histories;
  Places places;
  std::unordered_map<const Node*, std::unique_ptr<Node>> moved;  // By the node that they precede.
  std::unordered_set<int> updated;
  for (int64_t place = 0; place < std::ssize(graph.nodes); ++place) {
    Node& node = *graph.nodes[place];
    places[&node] = place;
    if (VariableRead(node) >= 0) histories[VariableRead(node)].last_read = place;
    const int id = VariableWritten(node);
    if (id < 0) continue;
    History& history = histories[id];
    const int64_t last_write = std::exchange(history.last_write, place);
    Node& update = node.input(0).node();
    if (!update.op->traits().updates_input || update.inputs.size() != 1 + UpdateVariableOp::kInputs)
      continue;
    const Node& read = update.input(0).node();
    if (LargeVariableRead(read) != id || update.output().shape() != read.output().shape() ||
        last_write > places[&read] || history.last_read > places[&update]) {
      continue;
    }
    node.op = std::make_shared<OpOf<UpdateVariableOp>>(UpdateVariableOp{id, update.op});
    node.inputs.assign(update.inputs.begin() + 1, update.inputs.end());
    node.origin = update.origin;
    update.op = read.op;
    update.inputs.clear();
    history = {.last_read = places[&update], .last_write = places[&update]};
    moved[&update] = std::move(graph.nodes[place]);
    updated.insert(id);
  }
  for (std::unique_ptr<Node>& node : std::exchange(graph.nodes, {})) {
    if (const auto before = moved.find(node.get()); before != moved.end())
      graph.nodes.push_back(std::move(before->second));
    if (node) graph.nodes.push_back(std::move(node));
  }
  return updated;
}

// A read needs no copy if all that uses it, through views too, runs before the next write. Nor may
// the caller get it.
void BorrowReads(Graph& graph, const std::unordered_set<int>& variables) {
  const int64_t end = std::ssize(graph.nodes);
  Places last_use;
  std::unordered_map<int, int64_t> next_write;
  for (const Value output : graph.outputs) last_use[&output.node()] = end;
  for (int64_t place = end - 1; place >= 0; --place) {
    Node& node = *graph.nodes[place];
    for (const Value input : node.inputs) {
      if (!input) continue;
      const int64_t until = node.op->traits().is_view ? last_use[&node] : place;
      last_use[&input.node()] = std::max(last_use[&input.node()], until);
    }
    if (VariableWritten(node) >= 0) next_write[VariableWritten(node)] = place;
    const int id = VariableRead(node);
    if (!variables.contains(id)) continue;
    if (!last_use.contains(&node)) {
      graph.nodes[place].reset();
    } else if (last_use[&node] < next_write.try_emplace(id, end).first->second) {
      node.op = std::make_shared<OpOf<BorrowVariableOp>>(
          BorrowVariableOp{id, node.output().shape().value()});
    }
  }
  std::erase(graph.nodes, nullptr);
}

}  // namespace

void UpdateStateInPlace(Graph& graph) {
  const auto any_node = [&](auto holds) {
    return std::ranges::any_of(graph.nodes, [&](const auto& node) { return holds(*node); });
  };
  if (!any_node([](const Node& node) { return LargeVariableRead(node) >= 0; }) ||
      any_node(HidesState))
    return;
  BorrowReads(graph, FuseUpdates(graph));
}

}  // namespace vivace
