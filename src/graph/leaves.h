#pragma once

#include <string>

#include "graph/op.h"
#include "vivace/tensor.h"

namespace vivace {

// The three ops that have no inputs. Whoever runs a graph supplies their values.
struct LeafOp {
  [[noreturn]] static void Evaluate(Frame& frame);
};

struct InputOp : LeafOp {
  static constexpr OpTraits kTraits = {.name = "Input"};
  static void Infer(Inference& /*shapes*/) {}
};

struct LiteralOp : LeafOp {
  static constexpr OpTraits kTraits = {.name = "Literal"};
  Tensor value;

  std::string Attributes() const;
  void Infer(Inference& shapes) const { shapes.Set(0, ToDims(value.shape())); }
};

// A constant that set_weights can replace.
struct WeightOp : LeafOp {
  static constexpr OpTraits kTraits = {.name = "Weight"};
  int part = 0;  // Its place in Source::parts.
  Shape shape;

  std::string Attributes() const { return fmt::format("part={}", part); }
  void Infer(Inference& shapes) const { shapes.Set(0, ToDims(shape)); }
};

}  // namespace vivace
