#pragma once

#include "base/activation.h"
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

// activation(x * scale + shift), where both are vectors as long as the last axis: what is left of a
// batch normalization that follows no linear op. Made by a pass.
struct ScaleShiftOp {
  static constexpr OpTraits kTraits = {.name = "ScaleShift"};
  Activation activation;

  std::string Attributes() const { return ToString(activation); }
  static void Infer(Inference& shapes) { LayerNormOp::Infer(shapes); }
  void Evaluate(Frame& frame) const;
  static bool KeepsRowsApart(const Node& node) { return LayerNormOp::KeepsRowsApart(node); }
};

}  // namespace vivace
