#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "ops/array/shape.h"
#include "ops/math/unary.h"
#include "ops/nn/prelu.h"
#include "passes/match.h"
#include "passes/pattern.h"
#include "passes/rules.h"

namespace vivace {
namespace {

using pattern::Apply;
using pattern::Either;
using pattern::Match;
using pattern::Pattern;

enum Slot : uint8_t { kX, kSlopes, kNegatedSlopes };

// x * (1 + odd) / 2, which is how both GELUs are made from a function that goes from -1 to 1.
Pattern Gated(const Pattern& x, const Pattern& odd) {
  return Either(
      {0.5 * x * (1 + odd), x * (0.5 + 0.5 * odd), 0.5 * (x + x * odd), 0.5 * x + 0.5 * x * odd});
}

std::vector<std::pair<Activation::Kind, Pattern>> Formulas() {
  const Pattern x = pattern::Any(kX);
  const double root_two = std::numbers::sqrt2;
  const double slope = std::sqrt(2 / std::numbers::pi);
  const double bend = 0.044715;
  const Pattern cubic = Either({slope * (x + bend * x * x * x), slope * x * (1 + bend * x * x),
                                slope * x + slope * bend * x * x * x});
  return {
      {Activation::kSilu, x * Apply({Activation::kSigmoid}, x)},
      {Activation::kHardSilu, Either({x * Apply(Activation::Clamp(0, 6), x + 3) / 6,
                                      x * Apply(Activation::HardSigmoid(1.0 / 6), x)})},
      {Activation::kGelu, Either({Gated(x, Apply(UnaryFn::kErf, x / root_two)),
                                  0.5 * x * Apply(UnaryFn::kErfc, x / -root_two)})},
      {Activation::kGeluTanh, Gated(x, Apply({Activation::kTanh}, cubic))},
      {Activation::kMish, x * Apply({Activation::kTanh}, Apply({Activation::kSoftplus}, x))},
  };
}

Pattern PreluFormula() {
  const Pattern x = pattern::Any(kX);
  return Apply({Activation::kRelu}, x) +
         Either({pattern::Constant(kSlopes) * Apply(Activation::Clamp(-INFINITY, 0), x),
                 pattern::Constant(kNegatedSlopes) * Apply({Activation::kRelu}, -1 * x),
                 -1 * pattern::Constant(kSlopes) * Apply({Activation::kRelu}, -1 * x)});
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

}  // namespace

bool RecognizeActivation(Node& node, Rewriter& rewriter) {
  if (!IsFloatArithmetic(node)) return false;
  static const auto formulas = Formulas();
  const Value y = node.output();
  const auto keeps_shape = [&](const Match& match) { return SameShape(match[kX], y); };
  for (const auto& [kind, formula] : formulas) {
    if (const std::optional<Match> match = Find(formula, y, keeps_shape)) {
      return rewriter.Replace(y, Activate((*match)[kX], {kind}));
    }
  }
  return false;
}

bool RecognizePrelu(Node& node, Rewriter& rewriter) {
  if (!IsFloatArithmetic(node)) return false;
  static const Pattern formula = PreluFormula();
  const std::optional<Match> match = Find(formula, node.output(), [&](const Match& found) {
    return SameShape(found[kX], node.output());
  });
  if (!match) return false;
  const Value x = (*match)[kX];
  const Value negated = (*match)[kNegatedSlopes];
  const Value slopes = AsSlopes(negated ? negated : (*match)[kSlopes], x);
  return slopes &&
         rewriter.Replace(node, RebuildAs(PreluOp{}, node, {x, negated ? Neg(slopes) : slopes}));
}

}  // namespace vivace
