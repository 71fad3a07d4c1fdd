#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/builder.h"
#include "graph/graph.h"
#include "passes/sizes.h"

namespace vivace {

// What a rule may ask about the graph that is being rewritten, and how it changes it.
class Rewriter {
 public:
  // Looks at one node. If it matches, builds something better, calls Replace, and returns true.
  // A rule never replaces a node that has effects, and never looks into a constant that is not a
  // literal.
  using Rule = bool (*)(Node& node, Rewriter& rewriter);

  // Applies the rules to the graph and its subgraphs until none matches. The graph has no dead
  // nodes after that, and should have none before.
  static void Apply(Graph& graph, std::span<const Rule> rules);

  // How many inputs of nodes and outputs of the graph are this value. May be too high, never too
  // low.
  int Uses(Value value) const;
  // The producer of `value`, if its op is a T and nothing else uses the value.
  template <typename T>
  Node* SoleUseOf(Value value) const {
    return value && value.node().As<T>() && Uses(value) == 1 ? &value.node() : nullptr;
  }
  // The nodes before the current one that still take this value as their first input.
  std::vector<Node*> EarlierUsers(Value value) const;

  // How to compute the sizes that the nodes so far have.
  const Sizes& sizes() const { return sizes_; }

  // Every use of `old` becomes a use of `replacement`. Returns true, for rules to pass on.
  bool Replace(Value old, Value replacement);
  bool Replace(const Node& old, const Values& replacements);

 private:
  explicit Rewriter(Graph& graph);
  bool Sweep(std::span<const Rule> rules);
  bool Visit(Node& node, std::span<const Rule> rules);
  void CountNewNodes();
  void ReleaseIfDead(Node& node);
  bool IsDead(const Node& node) const;
  Value Resolve(Value value) const;
  void SortAndPrune();

  Graph& graph_;
  Sizes sizes_;
  int first_new_value_ = 0;
  size_t counted_nodes_ = 0;
  // By value id.
  std::vector<int> uses_;
  std::vector<Value> forwards_;
  std::vector<int> last_first_use_;

  // The uses of each value as a first input, in lists that run backwards and end with -1.
  struct FirstUse {
    Node* user;
    int before;
  };
  std::vector<FirstUse> first_uses_;
};

// Drops the nodes that neither an output nor an effect needs.
inline void Prune(Graph& graph) { Rewriter::Apply(graph, {}); }

// The origin of a node that does the work of two.
std::string JoinOrigins(const Node& first, const Node& second);

// A node like `node`, with other inputs, and if given another op.
Values Rebuild(const Node& node, Values inputs, std::shared_ptr<const Op> op = nullptr);
template <typename T>
Values RebuildAs(T op, const Node& node, Values inputs) {
  return Rebuild(node, std::move(inputs), std::make_shared<OpOf<T>>(std::move(op)));
}

}  // namespace vivace
