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

// Over the last axis. Inputs: x, then an optional scale and offset as long as that axis. Unless
// `centred`, the mean is taken to be zero, which is RMS normalization.
struct LayerNormOp {
  static constexpr OpTraits kTraits = {.name = "LayerNorm"};
  double epsilon;
  bool centred = true;

  std::string Attributes() const { return fmt::format("{}{}", epsilon, centred ? "" : ", rms"); }
  static void Infer(Inference& shapes);
  void Evaluate(Frame& frame) const;
  static bool KeepsRowsApart(const Node& node);
};

// Of [images, pixels, channels], over the pixels and each `group` neighbouring channels. Then as a
// LayerNorm, and an activation. With a group of one it is instance normalization. Made by a pass.
struct GroupNormOp {
  static constexpr OpTraits kTraits = {.name = "GroupNorm"};
  double epsilon;
  int64_t group;
  Activation activation;

  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  static bool KeepsRowsApart(const Node& node) { return LayerNormOp::KeepsRowsApart(node); }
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
