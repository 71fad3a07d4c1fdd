#include <utility>

#include "ops/math/unary.h"
#include "ops/nn/normalize.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// The operands of an op that commutes, with a constant one second.
std::pair<Value, Value> VariableFirst(const Node& node) {
  const int side = node.input(0).is_constant() ? 1 : 0;
  return {node.input(side), node.input(1 - side)};
}

}  // namespace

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

bool FuseNormAffine(Node& node, Rewriter& rewriter) {
  const bool scales = IsPlain(node, BinaryFn::kMul);
  if (!scales && !IsPlain(node, BinaryFn::kAdd)) return false;
  const auto [y, operand] = VariableFirst(node);
  const Node& norm = y.node();
  const auto* groups = norm.As<GroupNormOp>();
  const bool open = norm.As<LayerNormOp>() || (groups && groups->activation == Activation());
  if (!open || rewriter.Uses(y) != 1 || !IsPerChannel(operand, y)) return false;
  const Value channels = AsChannels(operand, y);
  Value scale = norm.input(1);
  Value offset = norm.input(2);
  if (scales) {
    scale = scale ? scale * channels : channels;
    if (offset) offset = offset * channels;
  } else {
    offset = offset ? offset + channels : channels;
  }
  const Origin origin(JoinOrigins(norm, node));
  return rewriter.Replace(node, Rebuild(norm, {norm.input(0), scale, offset}));
}

bool FuseNormActivation(Node& node, Rewriter& rewriter) {
  const auto* activate = node.As<ActivateOp>();
  const Node* norm = activate ? rewriter.SoleUseOf<GroupNormOp>(node.input(0)) : nullptr;
  if (norm == nullptr) return false;
  GroupNormOp op = *norm->As<GroupNormOp>();
  if (std::exchange(op.activation, activate->activation) != Activation()) return false;
  const Origin origin(JoinOrigins(*norm, node));
  return rewriter.Replace(node, RebuildAs(op, node, norm->inputs));
}

}  // namespace vivace
