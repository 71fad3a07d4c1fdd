#include <algorithm>
#include <map>
#include <utility>

#include "ops/array/gather.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/fused/attention.h"
#include "ops/math/matmul.h"
#include "ops/math/unary.h"
#include "ops/nn/normalize.h"
#include "passes/match.h"
#include "passes/region.h"
#include "passes/rules.h"

namespace vivace {
namespace {

constexpr int kWhole = -1;

// The axis of its first input from which a node takes one position, or kWhole.
int PickedAxis(const Node& node) {
  if (!node.input(0) || !node.input(0).ranked() || node.input(0).is_constant()) return kWhole;
  const int rank = node.input(0).rank();
  if (const auto* slice = node.As<SliceOp>()) {
    if (slice->axes.size() != 1 || node.output().dim(static_cast<int>(slice->axes[0])) != 1)
      return kWhole;
    return ResolveAxis(slice->axes[0], rank);
  }
  const auto* gather = node.As<GatherOp>();
  const bool picks = gather != nullptr && gather->batch_axes == 0 &&
                     node.input(1).shape() == Shape() &&
                     (gather->out_of_range == OutOfRange::kError ||
                      gather->out_of_range == OutOfRange::kCountFromEnd);
  return picks ? ResolveAxis(gather->axis, rank) : kWhole;
}

// What `picker` takes, from another tensor and with the axis kept.
Value Pick(const Node& picker, Value x, int axis) {
  if (const auto* slice = picker.As<SliceOp>()) {
    return Emit(SliceOp{{axis}, slice->steps}, {x, picker.input(1), picker.input(2)}, x.dtype());
  }
  GatherOptions options = *picker.As<GatherOp>();
  options.axis = axis;
  return ExpandDims(Gather(x, picker.input(1), options), axis);
}

Dims Narrowed(Value x, int axis) {
  Dims dims = x.dims();
  dims[axis] = 1;
  return dims;
}

// For each input, the axis of which one position gives one position of the result along `axis`.
// Empty if the node does not work like that.
std::vector<int> InputAxes(const Node& node, int axis, const Sizes& sizes) {
  const Value y = node.output();
  const auto ranked = [](Value input) { return !input || input.ranked(); };
  if (node.inputs.empty() || !std::ranges::all_of(node.inputs, ranked)) return {};
  std::vector<int> axes(node.inputs.size(), kWhole);
  bool fits = true;
  const auto follow = [&](size_t input, int own_axis) {
    if (!node.input(input) || own_axis < 0 || node.input(input).dim(own_axis) == 1) return;
    fits = fits && node.input(input).dim(own_axis) == y.dim(axis);
    axes[input] = own_axis;
  };
  if (node.As<BinaryOp>() || node.As<SelectOp>() || node.As<ActivateOp>() || node.As<UnaryOp>()) {
    for (size_t i = 0; i < axes.size(); ++i) follow(i, axis + node.input(i).rank() - y.rank());
  } else if (node.As<DenseOp>() || node.As<LayerNormOp>() || node.As<SoftmaxOp>() ||
             node.As<ScaleShiftOp>()) {
    if (axis == y.rank() - 1) return {};
    follow(0, axis);
    if (node.As<DenseOp>()) follow(DenseOp::kResidual, axis);
  } else if (const auto* op = node.As<AttentionOp>()) {
    if (op->orders[op->kResult][y.rank() - 2] != axis) return {};
    follow(op->kQueries, static_cast<int>(op->orders[op->kQueries][y.rank() - 2]));
    for (size_t i = op->kFirstOperand; i < axes.size(); ++i) follow(i, node.input(i).rank() - 2);
  } else {
    const Value x = node.input(0);
    if (!IsPlainView(node) || axis >= x.rank() || x.dims().Sub(0, axis) != y.dims().Sub(0, axis) ||
        !sizes.CanView(Narrowed(x, axis), Narrowed(y, axis))) {
      return {};
    }
    follow(0, axis);
    fits = fits && axes[0] == axis;
  }
  return fits ? axes : std::vector<int>();
}

}  // namespace

// A classifier reads one token of its last layer, and a decoder one row of logits. The position is
// picked before the ops that treat each alike, instead of after them.
bool ComputeOnePosition(Node& node, Rewriter& rewriter) {
  const int picked = PickedAxis(node);
  if (picked == kWhole || node.input(0).dim(picked) == 1) return false;
  std::map<int, int> axis_of = {{node.input(0).id(), picked}};  // By value id.
  std::map<const Node*, std::vector<int>> input_axes;
  const std::vector<const Node*> region = PrivateRegion(node, rewriter, [&](const Node& before) {
    const auto wanted = axis_of.find(before.output().id());
    if (wanted == axis_of.end() || wanted->second == kWhole) return false;
    const std::vector<int> axes = InputAxes(before, wanted->second, rewriter.sizes());
    for (size_t i = 0; i < axes.size(); ++i) {
      if (!before.input(i)) continue;
      int& axis = axis_of.emplace(before.input(i).id(), axes[i]).first->second;
      if (axis != axes[i]) axis = kWhole;
    }
    input_axes[&before] = axes;
    return !axes.empty();
  });
  const auto costly = [](const Node* member) {
    return member->As<DenseOp>() || member->As<AttentionOp>();
  };
  if (std::ranges::none_of(region, costly)) return false;

  std::map<std::pair<int, int>, Value> narrowed;  // By value id and axis.
  Value result;
  for (const Node* member : std::vector(region.rbegin(), region.rend() - 1)) {
    const Origin origin(member->origin);
    Values inputs = member->inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const int axis = input_axes[member][i];
      if (axis == kWhole) continue;
      Value& one = narrowed[{inputs[i].id(), axis}];
      inputs[i] = one = one ? one : Pick(node, inputs[i], axis);
    }
    const int axis = axis_of[member->output().id()];
    result = member->op->traits().is_view
                 ? rewriter.sizes().ViewAs(inputs[0], Narrowed(member->output(), axis))
                 : Rebuild(*member, inputs)[0];
    narrowed[{member->output().id(), axis}] = result;
  }
  return rewriter.Replace(node.output(), node.As<SliceOp>() ? result : Squeeze(result, {picked}));
}

}  // namespace vivace
