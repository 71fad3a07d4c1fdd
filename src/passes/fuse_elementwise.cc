#include <cmath>

#include "ops/math/unary.h"
#include "ops/nn/normalize.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// The activation that gives `y` from `x`, if one does.
std::optional<Activation> ActivationBetween(Value x, Value y) {
  const auto* op = y.node().As<ActivateOp>();
  return op != nullptr && y.node().input(0) == x ? std::optional(op->activation) : std::nullopt;
}

// The operands of an op that commutes, with a constant one second.
std::pair<Value, Value> VariableFirst(const Node& node) {
  const int side = node.input(0).is_constant() ? 1 : 0;
  return {node.input(side), node.input(1 - side)};
}

// max(x, c) or min(x, c) as a clamp of x, which takes in a clamp before it.
Value AsClamp(bool is_max, Value x, double bound, const Rewriter& rewriter) {
  Activation clamp = Activation::Clamp(-INFINITY, INFINITY);
  if (const Node* inner = rewriter.SoleUseOf<ActivateOp>(x)) {
    Activation before = inner->As<ActivateOp>()->activation;
    if (before.kind == Activation::kRelu) before = Activation::Clamp(0, INFINITY);
    if (before.kind == Activation::kClamp && before.alpha <= bound && bound <= before.beta) {
      clamp = before;
      x = inner->input(0);
    }
  }
  (is_max ? clamp.alpha : clamp.beta) = bound;
  return Activate(x, clamp);
}

}  // namespace

bool RecognizeActivation(Node& node, Rewriter& rewriter) {
  if (!node.As<BinaryOp>() || !IsFloat(node.output().dtype())) return false;
  const bool is_max = IsPlain(node, BinaryFn::kMax);
  for (const int side : {0, 1}) {
    const Value x = node.input(side);
    const Value other = node.input(1 - side);
    if (IsPlain(node, BinaryFn::kMul) &&
        ActivationBetween(x, other) == Activation{Activation::kSigmoid}) {
      return rewriter.Replace(node.output(), Activate(x, {Activation::kSilu}));
    }
    if (!SameShape(x, node.output())) continue;
    const std::optional<double> number = UniformValue(other);
    if (!number || std::isnan(*number)) continue;
    if (is_max || IsPlain(node, BinaryFn::kMin)) {
      return rewriter.Replace(node.output(), AsClamp(is_max, x, *number, rewriter));
    }
    if (IsPlain(node, BinaryFn::kPow) && side == 0 && *number == 2) {
      return rewriter.Replace(node.output(), Square(x));
    }
  }
  return false;
}

bool FuseBinaryActivation(Node& node, Rewriter& rewriter) {
  const auto* activate = node.As<ActivateOp>();
  const Node* binary = activate ? rewriter.SoleUseOf<BinaryOp>(node.input(0)) : nullptr;
  if (binary == nullptr) return false;
  const BinaryFn fn = binary->As<BinaryOp>()->fn;
  if (!IsPlain(*binary, fn)) return false;
  const Origin origin(JoinOrigins(*binary, node));
  return rewriter.Replace(node,
                          RebuildAs(BinaryOp{fn, activate->activation}, node, binary->inputs));
}

bool FuseScaleShift(Node& node, Rewriter& rewriter) {
  if (const auto* activate = node.As<ActivateOp>()) {
    const Node* affine = rewriter.SoleUseOf<ScaleShiftOp>(node.input(0));
    if (affine == nullptr || affine->As<ScaleShiftOp>()->activation != Activation()) return false;
    const Origin origin(JoinOrigins(*affine, node));
    return rewriter.Replace(node,
                            RebuildAs(ScaleShiftOp{activate->activation}, node, affine->inputs));
  }
  if (!IsPlain(node, BinaryFn::kAdd) || !IsFloat(node.output().dtype())) return false;
  const auto [scaled, shift] = VariableFirst(node);
  const Node* product = rewriter.SoleUseOf<BinaryOp>(scaled);
  if (product == nullptr || !IsPlain(*product, BinaryFn::kMul)) return false;
  const auto [x, scale] = VariableFirst(*product);
  if (x.is_constant() || !IsPerChannel(scale, x) || !IsPerChannel(shift, x)) return false;
  const Origin origin(JoinOrigins(*product, node));
  return rewriter.Replace(
      node, RebuildAs(ScaleShiftOp{}, node, {x, AsChannels(scale, x), AsChannels(shift, x)}));
}

bool FuseLayerNormAffine(Node& node, Rewriter& rewriter) {
  const bool scales = IsPlain(node, BinaryFn::kMul);
  if (!scales && !IsPlain(node, BinaryFn::kAdd)) return false;
  const auto [y, operand] = VariableFirst(node);
  const Node* norm = rewriter.SoleUseOf<LayerNormOp>(y);
  if (norm == nullptr || !IsPerChannel(operand, y)) return false;
  if (norm->input(2) || (scales && norm->input(1))) return false;
  const Value channels = AsChannels(operand, y);
  const Origin origin(JoinOrigins(*norm, node));
  return rewriter.Replace(node, Rebuild(*norm, {norm->input(0), scales ? channels : norm->input(1),
                                                scales ? Value() : channels}));
}

}  // namespace vivace
