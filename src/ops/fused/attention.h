#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "ops/math/binary.h"

namespace vivace {

// softmax(queries * transposed keys) * values, for each head. The first three inputs and the result
// are float32, shaped (batch, positions, heads, features). Made by a pass.
struct AttentionOp {
  static constexpr OpTraits kTraits = {.name = "Attention"};
  static constexpr int kMostEdits = 4;
  enum { kQueries, kKeys, kValues, kFirstOperand };

  // A change to the scores, by a further input that broadcasts to (batch, heads, queries, keys). It
  // is added, multiplied or divided by; or with no `fn`, scores become `fill` where it is false.
  struct Edit {
    bool after_softmax;
    std::optional<BinaryFn> fn;
    float fill = 0;
  };
  std::vector<Edit> edits;

  std::string Attributes() const;
  static void Infer(Inference& shapes);
  void Evaluate(Frame& frame) const;
  static bool KeepsRowsApart(const Node& node);
};

}  // namespace vivace
