#pragma once

#include "graph/graph.h"
#include "ops/nn/window.h"

namespace vivace {

// The largest or the mean of each window of `taps`, over the one to three spatial axes of
// (batch, spatial..., channels). Padding takes no part in either: it is not counted as zeros.
Value MaxPool(Value x, const Shape& taps, const Window& window);
Value AveragePool(Value x, const Shape& taps, const Window& window);

struct PoolOp {
  static constexpr OpTraits kTraits = {.name = "Pool"};
  bool average;
  Shape taps;
  Window window;  // Completed.

  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  static bool KeepsRowsApart(const Node& /*node*/) { return true; }
};

}  // namespace vivace
