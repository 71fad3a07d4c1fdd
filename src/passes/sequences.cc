#include "passes/sequences.h"

#include <algorithm>

#include "graph/infer.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/slice.h"
#include "ops/nn/recurrent.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// The axis that a node reverses as a whole, or -1.
int ReversedAxis(const Node& node) {
  const auto* slice = node.As<SliceOp>();
  if (slice == nullptr || slice->steps != Shape{-1} || !SameShape(node.input(0), node.output()))
    return -1;
  return ResolveAxis(slice->axes[0], node.output().rank());
}

// With a single row, a reshape does it too.
bool SwapsFirstAxes(const Node& node) {
  if (node.op->traits().is_view && node.input(0).shape() && node.output().shape()) {
    Dims from = node.input(0).dims();
    Dims to = node.output().dims();
    if (from.size() == 2 && to.size() == 3) from.push_back(1);
    if (from.size() != 3 || (from[0] == 1) == (from[1] == 1)) return false;
    std::swap(from[0], from[1]);
    return from == to;
  }
  const auto* transpose = node.As<TransposeOp>();
  return transpose && (transpose->order == Shape{1, 0} || transpose->order == Shape{1, 0, 2});
}

bool AddsThirdAxis(const Node& node) {
  const auto* expand = node.As<ExpandDimsOp>();
  return expand && node.output().ranked() && node.output().rank() == 3 &&
         ResolveAxis(expand->axis, 3) == 2;
}

bool EndsInItsState(const Node& node, int direction) {
  const Value start = node.input(RecurrentOp::InputOf(direction, RecurrentOp::kInitialH));
  return !node.input(RecurrentOp::kMask) ||
         (node.As<RecurrentOp>()->masked_output == MaskedOutput::kPrevious &&
          (!start || UniformValue(start) == 0));
}

}  // namespace

Steps Unwind(Steps steps) {
  for (;; steps.value = steps.value.node().input(0)) {
    const Node& node = steps.value.node();
    if (SwapsFirstAxes(node)) {
      steps.step_axis = 1 - steps.step_axis;
    } else if (ReversedAxis(node) == steps.step_axis) {
      steps.reversed = !steps.reversed;
    } else if (!AddsThirdAxis(node)) {
      return steps;
    }
  }
}

Value LastOutput(const Node& recurrent, int direction) {
  if (EndsInItsState(recurrent, direction))
    return recurrent.output(RecurrentOp::OutputOf(direction, RecurrentOp::kH));
  return At(recurrent.output(RecurrentOp::OutputOf(direction, RecurrentOp::kSequence)), 1,
            recurrent.As<RecurrentOp>()->reverse[direction] ? 0 : -1);
}

bool MergeReversals(Node& node, Rewriter& rewriter) {
  const int axis = ReversedAxis(node);
  if (axis < 0 || ReversedAxis(node.input(0).node()) != axis) return false;
  return rewriter.Replace(node.output(), node.input(0).node().input(0));
}

// The sequence need then not be written at all.
bool TakeLastState(Node& node, Rewriter& rewriter) {
  const auto* gather = node.As<GatherOp>();
  if (gather == nullptr || !node.input(0).ranked() || node.input(1).shape() != Shape())
    return false;
  const int axis = ResolveAxis(gather->axis, node.input(0).rank());
  const Dim length = node.input(0).dim(axis);
  const Dim index = KnownContents(node.input(1)).value()[0];
  if (index != length - 1 && (index != -1 || gather->out_of_range == OutOfRange::kError))
    return false;
  if (length == 1) return rewriter.Replace(node.output(), Squeeze(node.input(0), {axis}));
  if (axis > 1 || node.input(0).rank() != 3) return false;

  const Steps steps = Unwind({node.input(0), axis});
  const Node& source = steps.value.node();
  const auto* recurrent = source.As<RecurrentOp>();
  if (recurrent == nullptr || steps.value.rank() != 3 || steps.step_axis != 1) return false;
  const int direction = steps.value.index() / RecurrentOp::kOutputsPerDirection;
  if (recurrent->reverse[direction] != steps.reversed || !EndsInItsState(source, direction))
    return false;
  return rewriter.Replace(node.output(), LastOutput(source, direction));
}

}  // namespace vivace
