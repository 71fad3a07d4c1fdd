#pragma once

#include "ops/math/unary.h"

namespace vivace {

// max(x, 0) + slopes * min(x, 0). Inputs: floats, and the slopes, which have the shape of their
// last axes. Made by a pass.
struct PreluOp {
  static constexpr OpTraits kTraits = {.name = "Prelu"};

  static void Infer(Inference& shapes);
  static void Evaluate(Frame& frame);
  static bool KeepsRowsApart(const Node& node);
};

}  // namespace vivace
