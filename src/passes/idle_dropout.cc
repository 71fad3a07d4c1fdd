#include "graph/builder.h"
#include "ops/array/layout.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "ops/random/random.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// The uniform numbers to which `x` adds 1, or null.
Value UniformPlusOne(Value x) {
  if (!IsPlain(x.node(), BinaryFn::kAdd)) return {};
  for (const int side : {0, 1}) {
    const Value one = x.node().input(1 - side);
    const Value noise = x.node().input(side);
    if (IsUniform(noise) && UniformValue(one) == 1.0 && one.rank() == 0) return noise;
  }
  return {};
}

}  // namespace

// TensorFlow 1 keeps an element where floor(keep_prob + noise) is 1, and 2 where rate <= noise.
bool DropIdleDropout(Node& node, Rewriter& rewriter) {
  if (node.outputs.size() != 1) return false;
  Value noise;
  if (const auto* op = node.As<UnaryOp>(); op != nullptr && op->fn == UnaryFn::kFloor) {
    noise = UniformPlusOne(node.input(0));
  } else if (IsPlain(node, BinaryFn::kLessEqual) && IsUniform(node.input(1)) &&
             UniformValue(node.input(0)) == 0.0 && node.input(0).rank() == 0) {
    noise = node.input(1);
  }
  if (!noise) return false;
  return rewriter.Replace(node.output(), Fill(noise.node().input(2), 1, node.output().dtype()));
}

}  // namespace vivace
