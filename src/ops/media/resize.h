#pragma once

#include "graph/graph.h"
#include "image/resample.h"

namespace vivace {

// Resizes pictures of shape (batch, height, width, channels). `size` is an integer vector of the
// new height and width. The nearest method keeps the dtype; every other gives float32.
Value Resize(Value x, Value size, const Sampling& sampling);

// The same along one axis of any tensor. `size` is an integer scalar.
Value ResizeAxis(Value x, int axis, Value size, const Sampling& sampling);

struct ResizeOp {
  static constexpr OpTraits kTraits = {.name = "Resize", .shape_inputs = 0b10};
  int axis;
  Sampling sampling;

  std::string Attributes() const { return fmt::format("{}, {}", axis, ToString(sampling)); }
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  bool KeepsRowsApart(const Node& node) const;
};

}  // namespace vivace
