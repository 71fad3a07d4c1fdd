#include <algorithm>
#include <optional>

#include "ops/array/layout.h"
#include "ops/fused/separable.h"
#include "ops/math/unary.h"
#include "ops/nn/convolution.h"
#include "ops/nn/pooling.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// Adds the spatial entries of a Pad's `counts` to `padding`, unless it pads the batch or the
// channels, or the counts are not known.
bool AddPadding(Value counts, Shape& padding) {
  const std::optional<Shape> known = LiteralIntegers(counts, padding.size() + 2);
  if (!known || (*known)[0] != 0 || known->back() != 0) return false;
  for (int axis = 0; axis < padding.size(); ++axis) {
    const int64_t count = (*known)[1 + axis];
    if (count < 0 || count > INT32_MAX - padding[axis]) return false;
    padding[axis] += count;
  }
  return true;
}

// The window that does what `window` does after `pad`, if that pads with zeros.
std::optional<Window> WithPadding(Window window, const Node& pad) {
  const auto* op = pad.As<PadOp>();
  if (op == nullptr || op->mode != PadMode::kConstant || UniformValue(pad.input(3)) != 0 ||
      window.same || !AddPadding(pad.input(1), window.before) ||
      !AddPadding(pad.input(2), window.after)) {
    return std::nullopt;
  }
  return window;
}

bool IsNeverNegative(Value x) {
  const auto* op = x.node().As<ActivateOp>();
  return op != nullptr && (op->activation.kind == Activation::kRelu ||
                           (op->activation.kind == Activation::kClamp &&
                            op->activation.alpha >= 0 && op->activation.beta >= 0));
}

// Padding takes no part in a pool. Zeros do, but cannot be the largest of a window that also holds
// an element of `x`, if none of those is negative.
bool IgnoresZeros(const PoolOp& op, const Window& padded, Value x) {
  if (op.average || !IsNeverNegative(x) || !x.ranked()) return false;
  for (int axis = 0; axis < op.taps.size(); ++axis) {
    if (padded.dilations[axis] != 1 || !x.dim(1 + axis).known() || x.dim(1 + axis) == 0 ||
        std::max(padded.before[axis], padded.after[axis]) >= op.taps[axis]) {
      return false;
    }
  }
  return true;
}

// Whether a node is a convolution that can be a stage of a SeparableOp.
bool IsStage(const Node& node) {
  const auto* op = node.As<ConvolutionOp>();
  if (op == nullptr || op->transposed || op->window.strides.size() != 2 ||
      node.output().dtype() != DType::kFloat32 || node.output().is_constant()) {
    return false;
  }
  const Value x = node.input(op->kX);
  const Value weights = node.input(op->kWeights);
  const Value bias = node.input(op->kBias);
  return x.ranked() && x.dim(-1).known() && weights.is_constant() && weights.shape() &&
         Product(weights.dims()) != 0 && (!bias || (bias.is_constant() && bias.shape()));
}

bool IsDepthwise(const Node& node) {
  return IsStage(node) && node.input(LinearOp::kWeights).size(2) == 1 && node.input(0).size(3) > 1;
}

bool IsPointwise(const Node& node) { return IsStage(node) && IsPointwiseConvolution(node); }

// A first layer, whose few channels make it cheap to run on a few lines at a time.
bool IsStem(const Node& node) { return IsStage(node) && node.input(0).size(3) <= 4; }

// Whether an image is large enough that writing it out and reading it back costs something.
bool OutgrowsCache(Value image) {
  constexpr int64_t kCachedFloats = 16 << 10;
  const Dim size = Product(image.dims().From(1));
  return !size.known() || size.value() > kCachedFloats;
}

// A SeparableOp and its inputs, while it is being put together.
struct Block {
  SeparableOp op;
  Values inputs = Values(SeparableOp::kInputs);

  // Stages are added in order.
  void Add(int stage, const Node& node) {
    op.stages[stage] = *node.As<ConvolutionOp>();
    if (!inputs[SeparableOp::kX]) inputs[SeparableOp::kX] = node.input(LinearOp::kX);
    inputs[SeparableOp::kResidual] = node.input(LinearOp::kResidual);
    inputs[SeparableOp::WeightsOf(stage)] = node.input(LinearOp::kWeights);
    inputs[SeparableOp::BiasOf(stage)] = node.input(LinearOp::kBias);
  }
};

}  // namespace

bool FoldPadding(Node& node, Rewriter& rewriter) {
  const auto* convolution = node.As<ConvolutionOp>();
  const auto* pool = node.As<PoolOp>();
  if (convolution ? convolution->transposed : pool == nullptr) return false;
  const Node& pad = node.input(0).node();
  const std::optional<Window> window =
      WithPadding(convolution ? convolution->window : pool->window, pad);
  if (!window || (pool && !IgnoresZeros(*pool, *window, pad.input(0)))) return false;
  Values inputs = node.inputs;
  inputs[0] = pad.input(0);
  const Origin origin(JoinOrigins(pad, node));
  if (pool)
    return rewriter.Replace(node, RebuildAs(PoolOp{false, pool->taps, *window}, node, inputs));
  ConvolutionOp op = *convolution;
  op.window = *window;
  return rewriter.Replace(node, RebuildAs(op, node, inputs));
}

bool FuseSeparable(Node& node, Rewriter& rewriter) {
  if (!IsStage(node) || rewriter.Uses(node.input(0)) != 1) return false;
  const Node& before = node.input(0).node();
  const auto* started = before.As<SeparableOp>();
  if (before.input(started ? int{SeparableOp::kResidual} : int{LinearOp::kResidual})) return false;
  Block block;
  const bool large = OutgrowsCache(node.input(0));
  if (started && !started->stages[SeparableOp::kProject] && IsPointwise(node)) {
    block = {*started, before.inputs};
    block.Add(SeparableOp::kProject, node);
  } else if (large && IsDepthwise(before) && IsPointwise(node)) {
    block.Add(SeparableOp::kDepthwise, before);
    block.Add(SeparableOp::kProject, node);
  } else if (large && (IsPointwise(before) || IsStem(before)) && IsDepthwise(node)) {
    block.Add(SeparableOp::kExpand, before);
    block.Add(SeparableOp::kDepthwise, node);
  } else {
    return false;
  }
  block.inputs.resize(SeparableOp::kInputs);
  const Origin origin(JoinOrigins(before, node));
  return rewriter.Replace(node, RebuildAs(block.op, node, block.inputs));
}

}  // namespace vivace
