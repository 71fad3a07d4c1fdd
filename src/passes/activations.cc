#include <cmath>

#include "ops/array/shape.h"
#include "ops/math/unary.h"
#include "ops/nn/prelu.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// The input of the activation that makes `y`, or null if it is made otherwise.
Value Before(const Activation& activation, Value y) {
  const auto* op = y ? y.node().As<ActivateOp>() : nullptr;
  return op != nullptr && op->activation == activation ? y.node().input(0) : Value();
}

// The other operand, if `y` is `fn` of a value and about this number, which leaves its shape alone.
Value Beside(BinaryFn fn, double number, Value y) {
  if (!y || !IsPlain(y.node(), fn)) return {};
  for (int side = 0; side < (fn == BinaryFn::kDiv ? 1 : 2); ++side) {
    const Value x = y.node().input(side);
    const std::optional<double> found = UniformValue(y.node().input(1 - side));
    if (found && static_cast<float>(*found) == static_cast<float>(number) && SameShape(x, y)) {
      return x;
    }
  }
  return {};
}

Value BeforeSixth(Value y) {
  const Value x = Beside(BinaryFn::kMul, 1.0 / 6, y);
  return x ? x : Beside(BinaryFn::kDiv, 6, y);
}

// The x of relu6(x + 3).
Value BeforeRamp(Value y) { return Beside(BinaryFn::kAdd, 3, Before(Activation::Clamp(0, 6), y)); }

// The x of relu6(x + 3) / 6.
Value BeforeHardSigmoid(Value y) {
  const auto* op = y.node().As<ActivateOp>();
  if (op != nullptr && op->activation.kind == Activation::kHardSigmoid &&
      static_cast<float>(op->activation.alpha) == 1.0f / 6 && op->activation.beta == 0.5) {
    return y.node().input(0);
  }
  return BeforeRamp(BeforeSixth(y));
}

// The x of x * f(x), where `before` undoes f.
Value BeforeGate(Value (*before)(Value), Value y) {
  if (!y || !IsPlain(y.node(), BinaryFn::kMul)) return {};
  for (const int side : {0, 1}) {
    if (before(y.node().input(1 - side)) == y.node().input(side)) return y.node().input(side);
  }
  return {};
}

// The constant without its leading axes of size 1, if it then has the shape of the last axes of
// `x`.
Value AsSlopes(Value slopes, Value x) {
  if (!slopes.is_constant() || !slopes.shape() || !x.ranked() || slopes.rank() > x.rank())
    return {};
  Shape ones;
  while (ones.size() < slopes.rank() && slopes.dim(ones.size()) == 1) ones.push_back(ones.size());
  const Dims rest = slopes.dims().From(ones.size());
  if (rest != x.dims().From(x.rank() - rest.size())) return {};
  return ones.empty() ? slopes : Squeeze(slopes, ones);
}

// The x of min(x, 0), or of relu(-x), which is its negative.
Value BeforeNegativePart(Value y, bool negated) {
  if (!negated) return Before(Activation::Clamp(-INFINITY, 0), y);
  const Value minus = Before({Activation::kRelu}, y);
  const auto* op = minus ? minus.node().As<UnaryOp>() : nullptr;
  return op != nullptr && op->fn == UnaryFn::kNeg ? minus.node().input(0) : Value();
}

}  // namespace

// relu(x) + slopes * min(x, 0), or as TensorFlow's graphs have it, relu(x) + -slopes * relu(-x).
bool RecognizePrelu(Node& node, Rewriter& rewriter) {
  if (!IsPlain(node, BinaryFn::kAdd) || !IsFloat(node.output().dtype())) return false;
  const Value x = Before({Activation::kRelu}, node.input(0));
  const Node& leak = node.input(1).node();
  if (!x || !IsPlain(leak, BinaryFn::kMul)) return false;
  for (const bool negated : {false, true}) {
    for (const int side : {0, 1}) {
      if (BeforeNegativePart(leak.input(side), negated) != x) continue;
      const Value slopes = AsSlopes(leak.input(1 - side), x);
      if (!slopes) return false;
      return rewriter.Replace(node,
                              RebuildAs(PreluOp{}, node, {x, negated ? Neg(slopes) : slopes}));
    }
  }
  return false;
}

// x * (relu6(x + 3) / 6), or (x * relu6(x + 3)) / 6.
bool RecognizeHardSilu(Node& node, Rewriter& rewriter) {
  if (!node.As<BinaryOp>() || !IsFloat(node.output().dtype())) return false;
  Value x = BeforeGate(BeforeHardSigmoid, node.output());
  if (!x) x = BeforeGate(BeforeRamp, BeforeSixth(node.output()));
  return x && rewriter.Replace(node.output(), Activate(x, {Activation::kHardSilu}));
}

}  // namespace vivace
