#pragma once

#include "graph/graph.h"

namespace vivace {

Value Softmax(Value x, int axis = -1);
Value LogSoftmax(Value x, int axis = -1);

// (x - mean) / sqrt(variance + epsilon), with both taken over `axes`. A scale and an offset that
// are applied afterwards are fused in by a pass.
Value Standardize(Value x, const Shape& axes, double epsilon);

// Over the last axis.
struct SoftmaxOp {
  static constexpr OpTraits kTraits = {.name = "Softmax"};
  bool log;

  std::string Attributes() const { return log ? "log" : ""; }
  static void Infer(Inference& shapes);
  void Evaluate(Frame& frame) const;
  static bool KeepsRowsApart(const Node& node);
};

// Over the last axis. Inputs: x, then an optional scale and offset as long as that axis.
struct LayerNormOp {
  static constexpr OpTraits kTraits = {.name = "LayerNorm"};
  double epsilon;

  std::string Attributes() const { return fmt::format("{}", epsilon); }
  static void Infer(Inference& shapes);
  void Evaluate(Frame& frame) const;
  static bool KeepsRowsApart(const Node& node);
};

}  // namespace vivace
