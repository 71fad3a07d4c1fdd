#include <algorithm>
#include <cmath>
#include <functional>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/math/reduce.h"
#include "ops/nn/normalize.h"
#include "passes/match.h"
#include "passes/pattern.h"
#include "passes/rules.h"

namespace vivace {
namespace {

using pattern::Apply;
using pattern::Either;
using pattern::Match;
using pattern::Pattern;

enum Slot : uint8_t { kX, kMean, kRemainder, kSquares, kEpsilon, kScale, kOffset, kFactor };

PerAxis<bool> ReducedAxes(Value mean) {
  return MarkAxes(mean.node().As<ReduceOp>()->axes, mean.node().input(0).rank());
}

// A mean that broadcasts back over the axes that it was taken along.
bool IsMean(const Node& node) {
  const auto* op = node.As<ReduceOp>();
  return op != nullptr && op->fn == ReduceFn::kMean && node.input(0).ranked() &&
         (op->keep_axes || std::ranges::is_sorted(ReducedAxes(node.output()), std::greater()));
}

Pattern Formula() {
  const Pattern x = pattern::Any(kX);
  const Pattern scale = pattern::Constant(kScale);
  const Pattern mean = Named(kMean, Apply(IsMean, x));
  const auto mean_square = [](const Pattern& of) {
    return Named(kSquares, Apply(IsMean, of * of));
  };
  const auto inverse_root = [](const Pattern& variance) {
    return Apply(UnaryFn::kRsqrt, variance + pattern::Number(kEpsilon));
  };
  const Pattern centred = x - mean;
  const Pattern remainder = Named(kRemainder, Apply(IsMean, centred));  // Zero, but for rounding.
  const Pattern difference =
      Either({mean_square(x) - mean * mean, mean_square(centred) - remainder * remainder});
  const Pattern inverse =
      Either({inverse_root(Either({mean_square(centred), mean_square(mean - x),
                                   Apply(Activation::Clamp(0, INFINITY), difference),
                                   Apply({Activation::kRelu}, difference)})),
              inverse_root(mean_square(x) - mean * mean)});
  // As tf.nn.batch_normalization has it.
  const Pattern factor = Named(kFactor, Either({1 * inverse, inverse * scale}));
  const Pattern folded = x * factor - mean * factor;
  const Pattern rms = inverse_root(mean_square(x));
  return Either({centred * inverse, centred * inverse * scale, folded + pattern::Constant(kOffset),
                 folded, x * rms, x * rms * scale});
}

// The normalized `x`, or null if no op works along these axes.
Value Normalize(Value x, const PerAxis<bool>& reduced, double epsilon, bool centred,
                const Sizes& sizes) {
  if (const auto* op = x.node().As<TransposeOp>(); op && x.node().input(0).ranked()) {
    PerAxis<bool> before = reduced;
    for (int axis = 0; axis < x.rank(); ++axis)
      before[static_cast<int>(op->order[axis])] = reduced[axis];
    const Value y = Normalize(x.node().input(0), before, epsilon, centred, sizes);
    if (y) return Transpose(y, op->order);
  }
  // The axes fall into runs that are kept and reduced in turn, of which the first may be empty.
  Dims runs = {1};
  int first_reduced = x.rank();
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) == 1) continue;
    if (reduced[axis] != (runs.size() % 2 == 0)) runs.push_back(1);
    if (runs.size() == 2) first_reduced = std::min(first_reduced, axis);
    runs.back() = runs.back() * x.dim(axis);
  }
  const auto as = [&](const Dims& dims, const auto& op) {
    if (!sizes.CanView(x.dims(), dims) || !sizes.CanView(dims, x.dims())) return Value();
    return sizes.ViewAs(Emit(op, {sizes.ViewAs(x, dims)}, x.dtype()), x.dims());
  };
  if (runs.size() == 2) {
    Dims rows = x.dims().Sub(0, first_reduced);
    rows.push_back(runs[1]);
    return as(rows, LayerNormOp{epsilon, centred});
  }
  if (runs.size() == 3) runs.push_back(1);
  if (runs.size() != 4 || !centred || !runs[2].known() || !runs[3].known() || runs[3] == 0)
    return {};
  return as({runs[0], runs[1], runs[2] * runs[3]}, GroupNormOp{epsilon, runs[3].value()});
}

}  // namespace

bool RecognizeNorm(Node& node, Rewriter& rewriter) {
  if (!IsFloatArithmetic(node) || node.output().dtype() != DType::kFloat32) return false;
  static const Pattern formula = Formula();
  const std::optional<Match> found = Find(formula, node.output(), [&](const Match& match) {
    const auto agrees = [&](Value mean) {
      return !mean || (SameShape(mean.node().input(0), match[kX]) &&
                       ReducedAxes(mean) == ReducedAxes(match[kSquares]));
    };
    return SameShape(match[kX], node.output()) && *UniformValue(match[kEpsilon]) >= 0 &&
           agrees(match[kSquares]) && agrees(match[kMean]) && agrees(match[kRemainder]);
  });
  if (!found) return false;
  const Match& match = *found;
  Value y = Normalize(match[kX], ReducedAxes(match[kSquares]), *UniformValue(match[kEpsilon]),
                      bool{match[kMean]}, rewriter.sizes());
  if (!y) return false;
  if (match[kScale]) y = y * match[kScale];
  if (match[kOffset]) y = y + match[kOffset];
  return rewriter.Replace(node.output(), y);
}

}  // namespace vivace
