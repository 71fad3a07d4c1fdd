#include <cmath>
#include <numeric>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"
#include "ops/nn/normalize.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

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

// The number that input `side` of a float op is, if the other input has the result's shape.
std::optional<double> NumberAt(const Node& node, int side) {
  const bool fits =
      IsFloat(node.output().dtype()) && SameShape(node.input(1 - side), node.output());
  return fits ? UniformValue(node.input(side)) : std::nullopt;
}

// How many elements each result of a sum of floats adds up, or 0 if that is not known.
double CountSummed(Value sum) {
  const auto* op = sum.node().As<ReduceOp>();
  if (op == nullptr || op->fn != ReduceFn::kSum || !IsFloat(sum.dtype()) ||
      !sum.node().input(0).ranked())
    return 0;
  const Dims& dims = sum.node().input(0).dims();
  const PerAxis<bool> reduced = MarkAxes(op->axes, dims.size());
  Dim count = 1;
  for (int axis = 0; axis < dims.size(); ++axis) count = count * (reduced[axis] ? dims[axis] : 1);
  return count.known() ? static_cast<double>(count.value()) : 0;
}

// The number that all elements are, also if that follows from summing one.
std::optional<double> SummedNumber(Value value) {
  const double count = CountSummed(value);
  const std::optional<double> number = UniformValue(count > 0 ? value.node().input(0) : value);
  return number && count > 0 ? *number * count : number;
}

bool SwapsLastAxes(const Node& node) {
  const auto* op = node.As<TransposeOp>();
  if (op == nullptr || op->order.size() < 2) return false;
  Shape swapped = op->order;
  std::iota(swapped.begin(), swapped.end(), 0);
  std::swap(swapped[swapped.size() - 2], swapped.back());
  return op->order == swapped;
}

// The same where the last axis is 1, as it is for the scores of one token. That is a reshape.
bool MakesRowOfColumn(const Node& node) {
  const Value column = node.input(0);
  if (!node.op->traits().is_view || !column.ranked() || !node.output().ranked() ||
      column.rank() < 3)
    return false;
  Dims row = column.dims();
  std::swap(row[row.size() - 2], row.back());
  return column.dim(-1) == 1 && column.dim(-2) != 1 && node.output().dims() == row;
}

}  // namespace

bool BoundToClamp(Node& node, Rewriter& rewriter) {
  const bool is_max = IsPlain(node, BinaryFn::kMax);
  if (!is_max && !IsPlain(node, BinaryFn::kMin)) return false;
  for (const int side : {1, 0}) {
    const std::optional<double> bound = NumberAt(node, side);
    if (!bound || std::isnan(*bound)) continue;
    return rewriter.Replace(node.output(), AsClamp(is_max, node.input(1 - side), *bound, rewriter));
  }
  return false;
}

bool PowerToProduct(Node& node, Rewriter& rewriter) {
  if (!IsPlain(node, BinaryFn::kPow)) return false;
  const std::optional<double> exponent = NumberAt(node, 1);
  const Value x = node.input(0);
  if (exponent == 2) return rewriter.Replace(node.output(), Square(x));
  return exponent == 3 && rewriter.Replace(node.output(), Square(x) * x);
}

bool KeepReducedAxes(Node& node, Rewriter& rewriter) {
  if (!IsPlainView(node) || !node.output().ranked()) return false;
  const Node& reduce = node.input(0).node();
  const auto* op = reduce.As<ReduceOp>();
  if (op == nullptr || op->keep_axes || !IsFloat(node.output().dtype()) ||
      !reduce.input(0).ranked() || rewriter.Uses(node.input(0)) != 1) {
    return false;
  }
  Dims kept = reduce.input(0).dims();
  for (const int64_t axis : op->axes) kept[ResolveAxis(axis, kept.size())] = 1;
  return kept == node.output().dims() &&
         rewriter.Replace(node.output(), Reduce(op->fn, reduce.input(0), op->axes, true));
}

// The kernel reduces one run of neighbouring axes.
bool SplitReduction(Node& node, Rewriter& rewriter) {
  const auto* op = node.As<ReduceOp>();
  const Value x = node.input(0);
  if (op == nullptr || op->fn == ReduceFn::kProduct || x.dtype() != DType::kFloat32 || !x.ranked())
    return false;
  const PerAxis<bool> reduced = MarkAxes(op->axes, x.rank());
  Shape earlier;
  Shape last;
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (reduced[axis]) (last.empty() || last.back() == axis + 1 ? last : earlier).push_back(axis);
  }
  if (earlier.empty()) return false;
  return rewriter.Replace(node.output(), Reduce(op->fn, Reduce(op->fn, x, last, op->keep_axes),
                                                earlier, op->keep_axes));
}

// tf.nn.weighted_moments divides by a sum of weights, unless that is zero, even when all are 1.
bool SumToMean(Node& node, Rewriter& rewriter) {
  if (node.As<SelectOp>() && IsPlain(node.input(0).node(), BinaryFn::kEqual)) {
    const Node& test = node.input(0).node();
    return SummedNumber(test.input(0)).value_or(0) >= 1 && UniformValue(test.input(1)) == 0 &&
           SameShape(node.input(2), node.output()) &&
           rewriter.Replace(node.output(), node.input(2));
  }
  if (!IsPlain(node, BinaryFn::kDiv) || !SameShape(node.input(0), node.output())) return false;
  const double count = CountSummed(node.input(0));
  if (count == 0 || SummedNumber(node.input(1)) != count || rewriter.Uses(node.input(0)) != 1)
    return false;
  const Node& sum = node.input(0).node();
  const ReduceOp& op = *sum.As<ReduceOp>();
  return rewriter.Replace(node.output(), Mean(sum.input(0), op.axes, op.keep_axes));
}

// Hugging Face's models add 1e-9 to every score, to work around a fault of XLA's. A shift that is
// too small to swallow a score changes nothing.
bool DropSoftmaxShift(Node& node, Rewriter& rewriter) {
  if (!node.As<SoftmaxOp>() || !IsPlain(node.input(0).node(), BinaryFn::kAdd)) return false;
  const Node& sum = node.input(0).node();
  for (const int side : {1, 0}) {
    const std::optional<double> shift = NumberAt(sum, side);
    if (shift && std::abs(*shift) <= 1e-6) {
      return rewriter.Replace(node, Rebuild(node, {sum.input(1 - side)}));
    }
  }
  return false;
}

bool AbsorbTranspose(Node& node, Rewriter& rewriter) {
  const auto* op = node.As<MatMulOp>();
  if (op == nullptr || node.input(1).is_constant() || !SwapsLastAxes(node.input(1).node()))
    return false;
  return rewriter.Replace(node.output(), MatMul(node.input(0), node.input(1).node().input(0),
                                                {op->transposed.a, !op->transposed.b}));
}

// The transpose of a * b is b' * a'. One with a constant is left for MakeDense.
bool SwapFactors(Node& node, Rewriter& rewriter) {
  const Node* product = SwapsLastAxes(node) || MakesRowOfColumn(node)
                            ? rewriter.SoleUseOf<MatMulOp>(node.input(0))
                            : nullptr;
  if (product == nullptr) return false;
  for (const Value factor : product->inputs) {
    if (!factor.ranked() || factor.rank() < 2) return false;
  }
  if (product->input(1).is_constant()) return false;
  const Transposed was = product->As<MatMulOp>()->transposed;
  return rewriter.Replace(node.output(),
                          MatMul(product->input(1), product->input(0), {!was.b, !was.a}));
}

}  // namespace vivace
