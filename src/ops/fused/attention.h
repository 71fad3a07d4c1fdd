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
  static constexpr int64_t kUnstacked = -1;
  // The past keys and values are optional. They are laid out as the others, and come before them.
  enum { kQueries, kKeys, kValues, kPastKeys, kPastValues, kFirstOperand };
  static constexpr int kResult = 3;  // In `orders`.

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
  // The past keys, or values, may be at this place along an extra first axis of their input.
  int64_t stack_places[2] = {kUnstacked, kUnstacked};

  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  bool KeepsRowsApart(const Node& node) const;

  // The past of kKeys or kValues. If there is none, it is those with no positions.
  TensorView Past(int role, const Frame& frame) const;

  // The shape and the strides of an array as [heads..., positions, features].
  Shape ShapeAs(int role, const TensorView& array) const;
  Strides StridesAs(int role, const TensorView& array) const;
};

}  // namespace vivace
