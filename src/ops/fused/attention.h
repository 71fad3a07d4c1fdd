#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "ops/math/binary.h"
#include "ops/strided.h"

namespace vivace {

// softmax(edits(scale * queries * transposed keys)) * values, in float32. The first three inputs
// and the result have one rank. Each is [heads..., positions, features] once it is transposed by
// its entry in `orders`. Axes broadcast as they would in the separate ops. Made by a pass.
struct AttentionOp {
  static constexpr OpTraits kTraits = {.name = "Attention"};
  static constexpr int kMostEdits = 6;
  enum { kQueries, kKeys, kValues, kFirstOperand, kResult = kFirstOperand };

  // A change to the scores, which are [heads..., queries, keys], by a further input. It is added,
  // multiplied or divided by; or with no `fn`, scores become `fill` where it is false.
  struct Edit {
    bool after_softmax;
    std::optional<BinaryFn> fn;
    float fill = 0;
  };

  // Features are last in memory too, except that the keys may have their positions there.
  Shape orders[4];
  float scale = 1;
  int64_t group = 1;  // So many neighbours on the last axis of the heads share keys and values.
  std::vector<Edit> edits;

  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  bool KeepsRowsApart(const Node& node) const;

  // The shape and the strides of an array as [heads..., positions, features].
  Shape ShapeAs(int role, const TensorView& array) const;
  Strides StridesAs(int role, const TensorView& array) const;
};

}  // namespace vivace
