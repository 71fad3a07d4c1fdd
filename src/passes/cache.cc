// A decoder joins the keys and values of each new token to a cache, attends to the whole, cuts it
// apart again, and writes the new part back. These rules leave the cache where it lies.

#include <algorithm>
#include <optional>

#include "graph/infer.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/fused/attention.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

bool JoinsTwoAlong(const Node& node, int64_t axis) {
  const auto* op = node.As<ConcatOp>();
  return op != nullptr && node.inputs.size() == 2 && node.input(0).ranked() &&
         node.input(1).ranked() && ResolveAxis(op->axis, node.input(0).rank()) == axis;
}

// x[begin:end] along an axis, if that is one of two parts that were joined there. Otherwise null.
Value PartOf(Value x, int axis, Dim begin, Dim end, int depth_left) {
  const Node& node = x.node();
  if (!x.ranked() || depth_left == 0) return {};
  if (JoinsTwoAlong(node, axis)) {
    const Dim second = node.input(1).dim(axis);
    const auto is_seam = [&](Dim place) {
      return place == node.input(0).dim(axis) ||
             (second.known() && second != 0 && place == -second.value());
    };
    const bool to_end =
        end == x.dim(axis) ||
        (end.known() && end.value() >= (x.dim(axis).known() ? x.size(axis) : kToEnd));
    if (begin == 0 && is_seam(end)) return node.input(0);
    return is_seam(begin) && to_end ? node.input(1) : Value();
  }
  if (const auto* expand = node.As<ExpandDimsOp>()) {
    const int added = ResolveAxis(expand->axis, x.rank());
    if (added == axis) return {};
    const Value part =
        PartOf(node.input(0), axis - (added < axis ? 1 : 0), begin, end, depth_left - 1);
    return part ? ExpandDims(part, added) : Value();
  }
  const auto* concat = node.As<ConcatOp>();
  if (concat == nullptr || ResolveAxis(concat->axis, x.rank()) == axis) return {};
  Values parts;
  for (const Value input : node.inputs) {
    if (!parts.emplace_back(PartOf(input, axis, begin, end, depth_left - 1))) return {};
  }
  return Concat(parts, concat->axis);
}

}  // namespace

bool CancelConcat(Node& node, Rewriter& rewriter) {
  const auto* op = node.As<SliceOp>();
  if (op == nullptr || op->steps != Shape{1} || !node.input(0).ranked() ||
      !IsFloat(node.output().dtype()))
    return false;
  const std::optional<Dims> begin = KnownContents(node.input(1));
  const std::optional<Dims> end = KnownContents(node.input(2));
  if (!begin || !end) return false;
  const int axis = ResolveAxis(op->axes[0], node.input(0).rank());
  const Value part = PartOf(node.input(0), axis, (*begin)[0], (*end)[0], 3);
  return part && rewriter.Replace(node.output(), part);
}

bool CancelUnstack(Node& node, Rewriter& rewriter) {
  if (!node.As<ConcatOp>() || node.As<ConcatOp>()->axis != 0 || !IsFloat(node.output().dtype()))
    return false;
  Value stack;
  for (int64_t i = 0; i < std::ssize(node.inputs); ++i) {
    const Node& part = node.input(i).node();
    if (!part.As<ExpandDimsOp>() || part.As<ExpandDimsOp>()->axis != 0 ||
        PlaceInStack(part.input(0).node(), 0) != i)
      return false;
    const Value own = part.input(0).node().input(0);
    if (i > 0 && own != stack) return false;
    stack = own;
  }
  return stack.dim(0) == std::ssize(node.inputs) && rewriter.Replace(node.output(), stack);
}

// Beam search brings the beams to the front to reorder them, which scatters every vector, and then
// moves them back. Only the batch needs to come first.
bool GatherWhereItLies(Node& node, Rewriter& rewriter) {
  const Node* gather =
      node.As<TransposeOp>() ? rewriter.SoleUseOf<GatherOp>(node.input(0)) : nullptr;
  const Node* before = gather ? rewriter.SoleUseOf<TransposeOp>(gather->input(0)) : nullptr;
  if (before == nullptr) return false;
  GatherOptions options = *gather->As<GatherOp>();
  const Shape& given = before->As<TransposeOp>()->order;
  Shape order = given;
  if (options.batch_axes > order.size() || !gather->input(1).ranked() ||
      gather->input(1).rank() != options.batch_axes + 1)
    return false;
  std::sort(order.begin() + options.batch_axes, order.end());
  const auto place_of = [&](int64_t axis) {
    return static_cast<int>(std::ranges::find(order, given[static_cast<int>(axis)]) -
                            order.begin());
  };
  Shape after = node.As<TransposeOp>()->order;
  for (int64_t& axis : after) axis = place_of(axis);
  options.axis = place_of(ResolveAxis(options.axis, given.size()));
  if (order == given || after.back() != after.size() - 1) return false;
  return rewriter.Replace(
      node.output(),
      Transpose(Gather(Transpose(before->input(0), order), gather->input(1), options), after));
}

bool AttendToCache(Node& node, Rewriter& rewriter) {
  using Op = AttentionOp;
  if (!node.As<Op>() || node.input(Op::kPastKeys)) return false;
  Op op = *node.As<Op>();
  Values inputs = node.inputs;
  Dim lengths[2];
  for (const int i : {0, 1}) {
    const Shape& order = op.orders[Op::kKeys + i];
    const auto positions = static_cast<int>(order[order.size() - 2]);
    const Node* join = rewriter.SoleUseOf<ConcatOp>(inputs[Op::kKeys + i]);
    if (join == nullptr || !JoinsTwoAlong(*join, positions)) return false;
    const Value past = join->input(0);
    lengths[i] = past.dim(positions);
    op.stack_places[i] = PlaceInStack(past.node(), 0).value_or(Op::kUnstacked);
    inputs[Op::kKeys + i] = join->input(1);
    inputs[Op::kPastKeys + i] = op.stack_places[i] == Op::kUnstacked ? past : past.node().input(0);
  }
  // Caches that are not known to be equally long are, if the same number of tokens is added to
  // both.
  const auto added = [&](int role) {
    return inputs[role].dim(static_cast<int>(op.orders[role][op.orders[role].size() - 2]));
  };
  return (lengths[0] == lengths[1] || added(Op::kKeys) == added(Op::kValues)) &&
         rewriter.Replace(node, RebuildAs(op, node, inputs));
}

}  // namespace vivace
