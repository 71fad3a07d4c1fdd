#include <cmath>

#include "ops/normalize.h"
#include "ops/unary.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// The activation that gives `y` from `x`, if one does.
std::optional<Activation> ActivationBetween(Value x, Value y) {
  const auto* op = y.node().As<ActivateOp>();
  return op != nullptr && y.node().input(0) == x ? std::optional(op->activation) : std::nullopt;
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

bool FuseLayerNormAffine(Node& node, Rewriter& rewriter) {
  const bool scales = IsPlain(node, BinaryFn::kMul);
  if (!scales && !IsPlain(node, BinaryFn::kAdd)) return false;
  const int side = node.input(0).is_constant() ? 1 : 0;
  const Value y = node.input(side);
  const Node* norm = rewriter.SoleUseOf<LayerNormOp>(y);
  if (norm == nullptr || !IsPerChannel(node.input(1 - side), y)) return false;
  if (norm->input(2) || (scales && norm->input(1))) return false;
  const Value channels = AsChannels(node.input(1 - side), y);
  const Origin origin(JoinOrigins(*norm, node));
  return rewriter.Replace(node, Rebuild(*norm, {norm->input(0), scales ? channels : norm->input(1),
                                                scales ? Value() : channels}));
}

}  // namespace vivace
