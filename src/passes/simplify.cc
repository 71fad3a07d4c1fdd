#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/math/unary.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// Whether an op that only moves elements has, by keeping the shape, left each where it was.
bool MovesNothing(const Node& node) {
  if (node.outputs.size() != 1 || !node.input(0) || !SameShape(node.input(0), node.output())) {
    return false;
  }
  if (const auto* slice = node.As<SliceOp>()) {
    return slice->steps == Shape::Filled(slice->steps.size(), 1);
  }
  return IsPlainView(node) || node.As<BroadcastToOp>() || node.As<TileOp>() || node.As<PadOp>();
}

// Whether every value of `from` survives a cast to `to`.
bool IsExact(DType from, DType to) {
  if (to >= DType::kComplex64 || from >= DType::kComplex64) return false;
  if (from == DType::kBool) return true;
  if (SizeOf(to) <= SizeOf(from)) return false;
  if (IsFloat(from)) return IsFloat(to);
  return to == DType::kInt32 || to == DType::kInt64 || to >= DType::kFloat32;
}

}  // namespace

bool DropIdentity(Node& node, Rewriter& rewriter) {
  if (MovesNothing(node)) return rewriter.Replace(node.output(), node.input(0));
  const bool scales = IsPlain(node, BinaryFn::kMul) || IsPlain(node, BinaryFn::kDiv);
  if (!scales && !IsPlain(node, BinaryFn::kAdd) && !IsPlain(node, BinaryFn::kSub)) return false;
  const bool commutes = IsPlain(node, BinaryFn::kMul) || IsPlain(node, BinaryFn::kAdd);
  for (int side = 0; side < (commutes ? 2 : 1); ++side) {
    if (SameShape(node.input(side), node.output()) &&
        UniformValue(node.input(1 - side)) == (scales ? 1 : 0)) {
      return rewriter.Replace(node.output(), node.input(side));
    }
  }
  return false;
}

bool CancelViews(Node& node, Rewriter& rewriter) {
  if (!IsPlainView(node) || !IsPlainView(node.input(0).node())) return false;
  const Value x = node.input(0).node().input(0);
  return SameShape(x, node.output()) && rewriter.Replace(node.output(), x);
}

bool MergeCasts(Node& node, Rewriter& rewriter) {
  if (!node.As<CastOp>() || !node.input(0).node().As<CastOp>()) return false;
  const Value x = node.input(0).node().input(0);
  const DType middle = node.input(0).dtype();
  const DType to = node.output().dtype();
  // An integer that is out of range wraps, but the same number as a float does not.
  const bool same_rule =
      IsFloat(x.dtype()) == IsFloat(middle) || IsFloat(to) || IsExact(x.dtype(), to);
  if (!IsExact(x.dtype(), middle) || !(same_rule || to == x.dtype())) return false;
  return rewriter.Replace(node.output(), Cast(x, to));
}

bool MergeTransposes(Node& node, Rewriter& rewriter) {
  const auto* second = node.As<TransposeOp>();
  if (second == nullptr) return false;
  const Value x = node.input(0);
  if (const auto* first = x.node().As<TransposeOp>()) {
    Shape order;
    for (const int64_t axis : second->order) order.push_back(first->order[static_cast<int>(axis)]);
    return rewriter.Replace(node.output(), Transpose(x.node().input(0), order));
  }
  // Moving axes of size 1 leaves the elements in order.
  if (!x.ranked()) return false;
  Shape removed;
  Shape inserted;
  int64_t previous = -1;
  for (int i = 0; i < x.rank(); ++i) {
    const int64_t axis = second->order[i];
    if (x.dims()[static_cast<int>(axis)] == 1) {
      removed.push_back(axis);
      inserted.push_back(i);
    } else if (std::exchange(previous, axis) > axis) {
      return false;
    }
  }
  Value view = Squeeze(x, removed);
  for (const int64_t axis : inserted) view = ExpandDims(view, static_cast<int>(axis));
  return rewriter.Replace(node.output(), view);
}

bool DropBroadcast(Node& node, Rewriter& rewriter) {
  if (!node.As<BinaryOp>() && !node.As<SelectOp>()) return false;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Value spread = node.inputs[i];
    // A view that drops leading axes of size 1 is undone by the broadcast.
    const bool undone = IsPlainView(spread.node()) && !SameShape(spread, node.output()) &&
                        SameShape(spread.node().input(0), node.output());
    if (undone) {
      Values inputs = node.inputs;
      inputs[i] = spread.node().input(0);
      return rewriter.Replace(node, Rebuild(node, inputs));
    }
    if (!spread.node().As<BroadcastToOp>()) continue;
    for (size_t other = 0; other < node.inputs.size(); ++other) {
      // The op broadcasts by itself, if another operand has the full shape.
      if (other == i || !SameShape(node.inputs[other], spread)) continue;
      Values inputs = node.inputs;
      inputs[i] = spread.node().input(0);
      return rewriter.Replace(node, Rebuild(node, inputs));
    }
  }
  return false;
}

}  // namespace vivace
