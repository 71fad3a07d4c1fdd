#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace vivace {

// Elementwise ops that run in one pass over memory. The result of each has the shape that the
// inputs broadcast to, and that of the last is the chain's. Made by a pass.
struct ChainOp {
  static constexpr OpTraits kTraits = {.name = "Chain"};
  static constexpr int kMostInputs = 16;
  static constexpr int kMostLinks = 16;

  struct Link {
    std::shared_ptr<const Op> op;
    std::vector<int> operands;  // Numbers of values: first the inputs, then each link's result.
    DType dtype;
  };
  std::vector<Link> links;

  // Whether a node gives the same when its operands and its result are held as float32.
  static bool CanHold(const Node& node);
  // Such a node as the one link of a chain over its inputs.
  static Link LinkFor(const Node& node);

  std::string Attributes() const;
  static void Infer(Inference& shapes);
  void Evaluate(Frame& frame) const;
  static bool KeepsRowsApart(const Node& node);
};

}  // namespace vivace
