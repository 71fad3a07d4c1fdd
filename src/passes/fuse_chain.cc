#include <algorithm>

#include "ops/fused/chain.h"
#include "passes/match.h"
#include "passes/region.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// A node as a chain over its own inputs. Empty if it cannot be one.
std::vector<ChainOp::Link> LinksOf(const Node& node) {
  if (const auto* chain = node.As<ChainOp>()) return chain->links;
  if (!ChainOp::CanHold(node)) return {};
  return {ChainOp::LinkFor(node)};
}

}  // namespace

bool FuseChain(Node& node, Rewriter& rewriter) {
  if (!ChainOp::CanHold(node) || node.output().is_constant()) return false;
  size_t links = 1;
  size_t most_inputs = node.inputs.size();
  const std::vector<const Node*> region = PrivateRegion(node, rewriter, [&](const Node& before) {
    // A smaller result would be computed again for each place that it is broadcast to.
    const size_t more = SameShape(before.output(), node.output()) ? LinksOf(before).size() : 0;
    if (more == 0 || links + more > ChainOp::kMostLinks ||
        most_inputs + before.inputs.size() - 1 > ChainOp::kMostInputs) {
      return false;
    }
    links += more;
    most_inputs += before.inputs.size() - 1;
    return true;
  });
  if (region.size() == 1) return false;

  const std::vector in_order(region.rbegin(), region.rend());
  Values inputs;
  std::unordered_map<int, int> numbers;  // By value id.
  for (const Node* member : in_order) {
    for (const Value input : member->inputs) {
      const bool outside = std::ranges::count(region, &input.node()) == 0;
      if (outside && numbers.emplace(input.id(), inputs.size()).second) inputs.push_back(input);
    }
  }
  ChainOp chain;
  for (const Node* member : in_order) {
    std::vector<int> renumbered;
    for (const Value input : member->inputs) renumbered.push_back(numbers[input.id()]);
    for (ChainOp::Link& link : LinksOf(*member)) {
      for (int& operand : link.operands) operand = renumbered[operand];
      renumbered.push_back(static_cast<int>(inputs.size() + chain.links.size()));
      chain.links.push_back(std::move(link));
    }
    numbers[member->output().id()] = renumbered.back();
  }
  const Origin origin(JoinOrigins(*region.back(), node));
  return rewriter.Replace(node, RebuildAs(std::move(chain), node, inputs));
}

}  // namespace vivace
