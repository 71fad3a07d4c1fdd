#pragma once

#include "graph/graph.h"

namespace vivace {

// softmax(queries * transposed keys) * values, for each head. The three inputs and the result are
// float32, shaped (batch, positions, heads, features). Made by a pass.
struct AttentionOp {
  static constexpr OpTraits kTraits = {.name = "Attention"};
  enum { kQueries, kKeys, kValues };

  static void Infer(Inference& shapes);
  static void Evaluate(Frame& frame);
  static bool KeepsRowsApart(const Node& node);
};

}  // namespace vivace
