#include <algorithm>

#include "graph/infer.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/scatter.h"
#include "ops/array/sequence.h"
#include "ops/array/slice.h"
#include "ops/control/control.h"
#include "ops/math/unary.h"
#include "passes/cell_match.h"
#include "passes/match.h"
#include "passes/rules.h"
#include "passes/sequences.h"

namespace vivace {
namespace {

// A value in the body that is `fresh` in the rows that a mask lets through, and else `stale`.
struct Masked {
  Value fresh;
  Value stale;
  Value mask;  // A bool for each row, or null if all pass.
  bool negated = false;

  bool HasMaskOf(const Masked& other) const {
    return mask == other.mask && negated == other.negated;
  }
};

// The flags behind a condition that is the same along each row, or null.
Value RowFlags(Value condition) {
  while (condition.node().As<TileOp>() || condition.node().As<BroadcastToOp>()) {
    const Value narrow = condition.node().input(0);
    if (!narrow.ranked() || !condition.ranked() || narrow.rank() != 2 ||
        narrow.dim(0) != condition.dim(0))
      break;
    condition = narrow;
  }
  const bool per_row = condition.ranked() && condition.rank() == 2 && condition.dim(1) == 1;
  return per_row ? BehindViews(condition) : Value();
}

// A cell of the loop that is already an op, and whose outputs the next of a stack may take.
struct Below {
  Masked h;
  Value rows;  // Outer, in the order of the turns.
};

// One cell of a loop, on its way to becoming a RecurrentOp with the carried value `state` as its h.
class Recognizer {
 public:
  Recognizer(LoopBody& body, Values limits, int state)
      : body_(body), limits_(std::move(limits)), state_(state), h_(Unmask(body.next(state))) {}

  // The outer values that stand for the loop's outputs, null where there is none. Or empty.
  Values Build(std::vector<Below>& stack) {
    if (h_.mask && h_.stale != body_.current(state_)) return {};
    const std::optional<CellMatch> match = MatchCell(body_.current(state_), h_.fresh, body_);
    if (!match) return {};
    Value x = body_.Scanned(match->x);
    for (const Below& below : stack) {
      if (below.h.fresh == match->x && below.h.HasMaskOf(h_)) x = below.rows;
    }
    if (!x) return {};
    const int cell_state = match->c ? body_.PlaceOf(match->c) : -1;
    if (cell_state >= 0) {
      const Masked c = Unmask(body_.next(cell_state));
      if (c.fresh != match->new_c || !c.HasMaskOf(h_) || (c.mask && c.stale != match->c)) return {};
    }
    CountTurns(x);
    const Steps steps = InBatchOrder(x, 3);
    const Value mask = h_.mask ? OuterMask(steps) : Value();
    if (h_.mask && !mask) return {};
    // A single row of input, state or mask would be broadcast by the loop, but not by the op.
    const bool one_row = body_.current(state_).dim(0) == 1;
    if (one_row != (x.dim(1) == 1) || (mask && one_row != (mask.dim(0) == 1))) return {};

    Direction direction = match->weights;
    direction.reverse = reversed_ = steps.reversed;
    direction.h = body_.initial(state_);
    if (cell_state >= 0) direction.c = body_.initial(cell_state);
    ChooseOutput();
    result_ = Recurrent(match->cell, steps.value, direction, mask, masked_output_);

    stack.push_back({h_, Rows()});

    Values outputs;
    for (int i = 0; i < body_.count(); ++i) {
      outputs.push_back(i == state_ ? result_.h : i == cell_state ? result_.c : FinalValue(i));
    }
    return outputs;
  }

 private:
  Masked Unmask(Value value) const {
    const Node& node = value.node();
    const Value flags = node.As<SelectOp>() ? RowFlags(node.input(0)) : Value();
    if (!flags) return {value};
    // TensorFlow 1 asks whether a row has ended: length <= step.
    if (IsPlain(flags.node(), BinaryFn::kLessEqual))
      return {node.input(2), node.input(1), flags, true};
    return {node.input(1), node.input(2), flags};
  }

  void CountTurns(Value x) {
    const auto length = [](Value limit) { return KnownContents(limit).value()[0]; };
    const auto is_all = [&](Value limit) { return length(limit) == x.dim(0); };
    const auto is_no_less = [&](Value limit) {
      const Dim spare = length(limit) - x.dim(0);
      return is_all(limit) || length(limit) == INT32_MAX || (spare.known() && spare.value() >= 0);
    };
    all_steps_ = x.dim(0);
    if (std::any_of(limits_.begin(), limits_.end(), is_all) &&
        std::all_of(limits_.begin(), limits_.end(), is_no_less)) {
      turns_ = SizeOf(x, 0);
      return;
    }
    all_steps_ = Dim();
    turns_ = Int(INT64_MAX);
    for (const Value limit : limits_) turns_ = Minimum(turns_, Cast(limit, DType::kInt64));
    turns_ = Maximum(turns_, Int(0));
  }

  // The rows that the loop scans, with the batch first, and of this rank.
  Steps InBatchOrder(Value rows, int rank) const {
    Steps steps = Unwind({rows.dim(0) == all_steps_ ? rows : Gather(rows, Iota(turns_))});
    steps.value = MoveAxis(steps.value, steps.step_axis, 1);
    if (steps.value.rank() < rank) steps.value = ExpandDims(steps.value, 2);
    if (steps.value.rank() > rank) steps.value = Squeeze(steps.value, {2});
    return steps;
  }

  // In the order of the steps of `x`, or null.
  Value OuterMask(const Steps& x) {
    Steps mask;
    const Node& test = h_.mask.node();
    if (h_.negated || IsPlain(test, BinaryFn::kLess)) {
      const Value lengths = body_.Invariant(test.input(h_.negated ? 0 : 1));
      if (!lengths || !lengths.ranked() || lengths.rank() != 1 ||
          !body_.IsCounter(test.input(h_.negated ? 1 : 0)))
        return {};
      mask.value = Less(Iota(turns_), ExpandDims(Cast(lengths, DType::kInt64), 1));
    } else {
      const Value rows = body_.Scanned(h_.mask);
      if (!rows || (rows.rank() != 2 && (rows.rank() != 3 || rows.dim(2) != 1))) return {};
      mask = InBatchOrder(rows, 2);
    }
    return mask.reversed == x.reversed ? mask.value : Reverse(mask.value, 1);
  }

  // What a masked step gives, if `value` is the output of each step.
  std::optional<MaskedOutput> AsOutput(Value value) {
    const Masked output = Unmask(value);
    if (output.fresh != h_.fresh || !output.HasMaskOf(h_)) return std::nullopt;
    if (!output.mask) return MaskedOutput::kPrevious;
    if (UniformValue(output.stale) == 0 || UniformValue(body_.Invariant(output.stale)) == 0)
      return MaskedOutput::kZero;
    const int previous = body_.PlaceOf(output.stale);
    if (previous < 0 || body_.next(previous) != value || UniformValue(body_.initial(previous)) != 0)
      return std::nullopt;
    return MaskedOutput::kPrevious;
  }

  void ChooseOutput() {
    for (int i = 0; i < body_.count(); ++i) {
      const Node& write = body_.next(i).node();
      const Value row = write.As<SetRowOp>() ? write.input(2) : BehindViews(body_.next(i));
      if (i != state_) masked_output_ = AsOutput(row).value_or(masked_output_);
    }
  }

  Value FinalValue(int i) {
    if (body_.IsCounter(body_.current(i))) return Cast(turns_, body_.current(i).dtype());
    const Value last = LastOutput(result_.h.node(), 0);
    if (AsOutput(body_.next(i)) == masked_output_) return last;

    const Node& write = body_.next(i).node();
    const Value list = body_.initial(i);
    // TensorFlow Lite writes to a list of one by a reshape.
    if (write.op->traits().is_view && AsOutput(write.input(0)) == masked_output_) {
      const std::optional<Shape> shape = write.output().shape();
      if (shape) return Reshape(last, Ints({shape->begin(), shape->end()}));
    }
    if (!write.As<SetRowOp>() || write.input(0) != body_.current(i) || !list.ranked() ||
        AsOutput(write.input(2)) != masked_output_) {
      return {};
    }
    if (list.dim(0) == 1 && UniformValue(write.input(1)) == 0) return ExpandDims(last, 0);
    if (!body_.IsCounter(write.input(1))) return {};
    if (list.dim(0) == all_steps_) return Rows();
    if (UniformValue(list) != 0) return {};
    const Value zeros = Fill(MakeShape({SizeOf(list, 0), ShapeOf(result_.h)}), 0, list.dtype());
    return ScatterNd(zeros, ExpandDims(Iota(turns_), 1), Rows());
  }

  Value Rows() const {
    return MoveAxis(reversed_ ? Reverse(result_.sequence, 1) : result_.sequence, 1, 0);
  }

  LoopBody& body_;
  Values limits_;
  int state_;
  Masked h_;
  Value turns_;
  Dim all_steps_;  // The number of turns, if the loop is known to scan all of x.
  bool reversed_ = false;
  MaskedOutput masked_output_ = MaskedOutput::kPrevious;
  RecurrentResult result_;
};

}  // namespace

bool RecognizeRecurrent(Node& node, Rewriter& rewriter) {
  if (!node.As<LoopOp>()) return false;
  LoopBody body(node);
  const Values limits = body.Limits();
  Values outputs(body.count());
  std::vector<Below> stack;
  for (int state = 0; state < body.count() && !limits.empty(); ++state) {
    const Values found = Recognizer(body, limits, state).Build(stack);
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i]) outputs[i] = found[i];
    }
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i] && rewriter.Uses(node.output(i)) > 0) return false;
  }
  return rewriter.Replace(node, outputs);
}

}  // namespace vivace
