#include <algorithm>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/math/matmul.h"
#include "ops/math/unary.h"
#include "ops/nn/convolution.h"
#include "passes/match.h"
#include "passes/quantized_match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// A linear op with no activation yet, whose result reaches one user, by way of views at most.
struct OpenLinear {
  const Node* node;
  Values inputs;                   // All four.
  std::vector<const Node*> views;  // From the last to the first.

  Value& operator[](int role) { return inputs[role]; }

  // Builds the op again, with `activation` and the inputs as they are now, in place of `user`.
  bool Replace(const Node& user, Rewriter& rewriter, const Activation& activation = {}) const {
    const Origin origin(JoinOrigins(*node, user));
    Value result;
    if (const auto* convolution = node->As<ConvolutionOp>()) {
      ConvolutionOp op = *convolution;
      op.activation = activation;
      result = RebuildAs(op, *node, inputs)[0];
    } else {
      result = RebuildAs(DenseOp{{activation}}, *node, inputs)[0];
    }
    for (auto view = views.rbegin(); view != views.rend(); ++view) {
      Values operands = (*view)->inputs;
      operands[0] = result;
      result = Rebuild(**view, operands)[0];
    }
    return rewriter.Replace(user.output(), result);
  }
};

const LinearOp* AsLinear(const Node& node) {
  if (const auto* dense = node.As<DenseOp>()) return dense;
  return node.As<ConvolutionOp>();
}

std::optional<OpenLinear> FindOpenLinear(Value value, const Rewriter& rewriter) {
  std::vector<const Node*> views;
  for (; rewriter.Uses(value) == 1; value = value.node().input(0)) {
    const Node& node = value.node();
    if (const LinearOp* op = AsLinear(node)) {
      if (op->activation.kind != Activation::kLinear) break;
      Values inputs = node.inputs;
      if (inputs.size() <= LinearOp::kResidual) inputs.resize(LinearOp::kResidual + 1);
      return OpenLinear{&node, inputs, views};
    }
    if (!node.op->traits().is_view) break;
    views.push_back(&node);
  }
  return std::nullopt;
}

}  // namespace

bool MakeDense(Node& node, Rewriter& rewriter) {
  const auto* op = node.As<MatMulOp>();
  if (op == nullptr || op->transposed.a || node.output().is_constant()) return false;
  Value weights = node.input(1);
  if (!weights.is_constant() || !IsFloat(weights.dtype()) || !weights.shape()) return false;
  // A stack of one matrix, as converters write it, is that matrix.
  const Value x = node.input(0);
  while (weights.rank() > 2 && weights.dim(0) == 1 && x.ranked() && x.rank() >= weights.rank()) {
    weights = Squeeze(weights, {0});
  }
  if (weights.rank() != 2) return false;
  if (op->transposed.b) weights = Transpose(weights, {1, 0});
  return rewriter.Replace(node, RebuildAs(DenseOp{}, node, {x, weights}));
}

// This is also what folds batch normalization into the layer before it.
bool FoldChannelArithmetic(Node& node, Rewriter& rewriter) {
  using enum BinaryFn;
  const auto* op = node.As<BinaryOp>();
  if (op == nullptr || op->fn > kDiv) return false;
  const int side = node.input(0).is_constant() && (op->fn == kAdd || op->fn == kMul) ? 1 : 0;
  const Value y = node.input(side);
  if (!IsPerChannel(node.input(1 - side), y)) return false;
  std::optional<OpenLinear> found = FindOpenLinear(y, rewriter);
  if (!found) return false;
  OpenLinear& linear = *found;
  Value& weights = linear[LinearOp::kWeights];
  Value& bias = linear[LinearOp::kBias];
  if (!weights.is_constant() || !weights.ranked() || weights.dim(-1) != y.dim(-1)) return false;
  const bool scales = op->fn == kMul || op->fn == kDiv;
  if (scales && linear[LinearOp::kResidual]) return false;
  // Scaled, the bytes of a dynamic-range file would have to become floats.
  if (const auto bytes = scales ? FindByteConstant(weights) : std::nullopt;
      bytes && bytes->dynamic_range)
    return false;

  const Value channels = AsChannels(node.input(1 - side), y);
  if (scales) weights = Binary(op->fn, weights, channels);
  if (bias) {
    bias = Binary(op->fn, bias, channels);
  } else if (!scales) {
    bias = op->fn == kAdd ? channels : Neg(channels);
  }
  return linear.Replace(node, rewriter, op->activation);
}

bool FuseResidual(Node& node, Rewriter& rewriter) {
  const auto* op = node.As<BinaryOp>();
  if (op == nullptr || op->fn != BinaryFn::kAdd || !SameShape(node.input(0), node.input(1))) {
    return false;
  }
  for (const int side : {1, 0}) {
    std::optional<OpenLinear> linear = FindOpenLinear(node.input(side), rewriter);
    if (!linear || !linear->views.empty() || (*linear)[LinearOp::kResidual]) continue;
    (*linear)[LinearOp::kResidual] = node.input(1 - side);
    return linear->Replace(node, rewriter, op->activation);
  }
  return false;
}

bool FuseLinearActivation(Node& node, Rewriter& rewriter) {
  const auto* op = node.As<ActivateOp>();
  if (op == nullptr) return false;
  const std::optional<OpenLinear> linear = FindOpenLinear(node.input(0), rewriter);
  return linear && linear->Replace(node, rewriter, op->activation);
}

}  // namespace vivace
