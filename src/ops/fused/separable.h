#pragma once

#include <array>
#include <optional>
#include <string>

#include "ops/nn/convolution.h"

namespace vivace {

// A depthwise convolution in two dimensions, with another convolution before it, a pointwise one
// after it, or both. The residual is for the last of them. Made by a pass, of float32 convolutions
// whose channels are known and whose weights are constant.
struct SeparableOp {
  static constexpr OpTraits kTraits = {.name = "Separable"};
  enum { kExpand, kDepthwise, kProject, kStages };
  enum { kX, kResidual, kInputs = 2 + 2 * kStages };
  static int WeightsOf(int stage) { return 2 + 2 * stage; }
  static int BiasOf(int stage) { return WeightsOf(stage) + 1; }

  std::array<std::optional<ConvolutionOp>, kStages> stages;

  // What a stage makes of `x`.
  Dims ResultOf(int stage, Dims x, const Dims& weights) const;

  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  static bool KeepsRowsApart(const Node& node);
};

}  // namespace vivace
