#pragma once

#include <unordered_map>
#include <vector>

#include "passes/rewrite.h"

namespace vivace {

// `root`, and the nodes before it that nothing needs but it and each other, as far back as `admit`
// agrees. Each comes after all of its users, and is offered to `admit` once those are admitted.
template <typename Admit>
std::vector<const Node*> PrivateRegion(const Node& root, const Rewriter& rewriter, Admit admit) {
  std::vector<const Node*> region = {&root};
  std::unordered_map<int, int> uses_inside;
  for (size_t i = 0; i < region.size(); ++i) {
    for (const Value input : region[i]->inputs) {
      if (!input || input.is_constant() || input.node().outputs.size() != 1) continue;
      if (++uses_inside[input.id()] == rewriter.Uses(input) && admit(input.node())) {
        region.push_back(&input.node());
      }
    }
  }
  return region;
}

}  // namespace vivace
