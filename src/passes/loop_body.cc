#include "passes/loop_body.h"

#include "graph/leaves.h"
#include "ops/array/gather.h"
#include "ops/math/unary.h"
#include "passes/match.h"
#include "passes/rewrite.h"

namespace vivace {

int LoopBody::PlaceOf(Value current) const {
  for (int i = 0; i < count(); ++i) {
    if (body_.input(i) == current) return i;
  }
  return -1;
}

bool LoopBody::IsCounter(Value value) const {
  while (value.node().As<CastOp>() && value.dtype() == DType::kInt64) value = value.node().input(0);
  const int place = PlaceOf(value);
  if (place < 0 || value.shape() != Shape() || UniformValue(initial(place)) != 0) return false;
  if (value.dtype() != DType::kInt32 && value.dtype() != DType::kInt64) return false;
  const Node& sum = next(place).node();
  return IsPlain(sum, BinaryFn::kAdd) && sum.input(0) == value && UniformValue(sum.input(1)) == 1;
}

bool LoopBody::IsNextCount(Value value) const {
  for (int i = 0; i < count(); ++i) {
    if (next(i) == value && IsCounter(current(i))) return true;
  }
  return false;
}

Values LoopBody::Limits() {
  constexpr size_t kMostTerms = 16;
  Values limits;
  Values terms = {body_.outputs[0]};
  for (size_t i = 0; i < terms.size(); ++i) {
    const Node& node = terms[i].node();
    if (IsPlain(node, BinaryFn::kAnd) && terms.size() < kMostTerms) {
      terms.insert(terms.end(), node.inputs.begin(), node.inputs.end());
      continue;
    }
    const bool bounds = IsPlain(node, BinaryFn::kLess) && IsNextCount(node.input(0));
    const Value limit = bounds ? Invariant(node.input(1)) : Value();
    if (!limit || limit.shape() != Shape()) return {};
    limits.push_back(limit);
  }
  return limits;
}

Value LoopBody::Lift(Value value, int depth) {
  constexpr int kDeepest = 32;
  if (const auto found = lifted_.find(&value.info()); found != lifted_.end()) return found->second;
  Value& outer = lifted_[&value.info()];
  const Node& node = value.node();
  if (node.As<InputOp>()) {
    for (size_t i = count(); i < body_.input_nodes.size(); ++i) {
      if (body_.input(i) == value) outer = loop_.input(1 + i);
    }
    return outer;
  }
  if (depth == kDeepest || !node.subgraphs.empty() || node.HasEffects()) return {};
  Values inputs;
  for (const Value input : node.inputs) {
    if (!inputs.emplace_back(input ? Lift(input, depth + 1) : input) && input) return {};
  }
  outer = Rebuild(node, inputs)[value.index()];
  outer.info().quantization = value.info().quantization;
  return outer;
}

Value LoopBody::Scanned(Value value) {
  const auto* gather = value.node().As<GatherOp>();
  if (gather == nullptr || gather->axis != 0 || !IsCounter(value.node().input(1))) return {};
  const Value rows = Invariant(value.node().input(0));
  return rows && rows.ranked() ? rows : Value();
}

}  // namespace vivace
