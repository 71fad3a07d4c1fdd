#include <algorithm>
#include <vector>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/math/unary.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

const Shape* OrderOf(Value value) {
  const auto* op = value ? value.node().As<TransposeOp>() : nullptr;
  return op != nullptr && !value.is_constant() && value.ranked() ? &op->order : nullptr;
}

Shape Inverse(const Shape& order) {
  Shape inverse = order;
  for (int i = 0; i < order.size(); ++i) inverse[static_cast<int>(order[i])] = i;
  return inverse;
}

// What gives `value` when transposed by `order`, if it can be had with no work in a call.
Value Untransposed(Value value, const Shape& order) {
  if (const Shape* own = OrderOf(value)) return *own == order ? value.node().input(0) : Value();
  if (!value.is_constant() || !value.shape() || value.rank() > order.size()) return {};
  if (ElementCount(*value.shape()) == 1) return value;
  while (value.rank() < order.size()) value = ExpandDims(value, 0);
  return Transpose(value, Inverse(order));
}

// The same for an integer vector with an entry for each axis.
Value UntransposedCounts(Value counts, const Shape& order) {
  const std::optional<Shape> known = LiteralIntegers(counts, order.size());
  if (!known) return {};
  std::vector<int64_t> moved(order.size());
  for (int i = 0; i < order.size(); ++i) moved[order[i]] = (*known)[i];
  return Ints(moved);
}

// The node's work, done before the transpose by `order` instead of after it. Null if it cannot be.
Value DoneEarlier(const Node& node, const Shape& order) {
  Values inputs = node.inputs;
  const bool all = node.As<BinaryOp>() || node.As<ConcatOp>();
  for (size_t i = 0; i < (all ? inputs.size() : 1); ++i) {
    inputs[i] = Untransposed(inputs[i], order);
    if (!inputs[i]) return {};
  }
  const auto moved = [&](int64_t axis) { return order[ResolveAxis(axis, order.size())]; };
  if (const auto* concat = node.As<ConcatOp>()) {
    return Concat(inputs, static_cast<int>(moved(concat->axis)));
  }
  if (const auto* slice = node.As<SliceOp>()) {
    SliceOp op = *slice;
    for (int64_t& axis : op.axes) axis = moved(axis);
    return RebuildAs(op, node, inputs)[0];
  }
  for (size_t i = 1; node.As<PadOp>() && i <= 2; ++i) {
    inputs[i] = UntransposedCounts(inputs[i], order);
    if (!inputs[i]) return {};
  }
  return Rebuild(node, inputs)[0];
}

// Whether an order takes (batch, spatial..., channels) to (batch, channels, spatial...).
bool PutsChannelsFirst(const Shape& order) {
  if (order.size() < 3 || order[0] != 0 || order[1] != order.size() - 1) return false;
  return std::is_sorted(order.begin() + 2, order.end());
}

}  // namespace

// A model that keeps its channels first has a transpose on each side of every convolution. Moving
// one past the ops between two convolutions lets it meet the next, and the two cancel.
bool SinkTranspose(Node& node, Rewriter& rewriter) {
  const bool movable = node.As<ActivateOp>() || node.As<UnaryOp>() || node.As<BinaryOp>() ||
                       node.As<ConcatOp>() || node.As<PadOp>() || node.As<SliceOp>();
  if (!movable || node.output().dtype() != DType::kFloat32) return false;
  const Shape* order = OrderOf(node.input(0));
  if (order == nullptr && node.As<BinaryOp>()) order = OrderOf(node.input(1));
  if (order == nullptr || !PutsChannelsFirst(*order)) return false;
  const Value result = DoneEarlier(node, *order);
  return result && rewriter.Replace(node.output(), Transpose(result, *order));
}

}  // namespace vivace
