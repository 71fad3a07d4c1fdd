#include "kernels/attention/attention.h"

#include "ops/fused/attention.h"
#include "ops/strided.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

static_assert(AttentionOp::kMostEdits <= Attention::kMostEdits);

ScoreEdit::Kind KindOf(const AttentionOp::Edit& edit) {
  if (!edit.fn) return ScoreEdit::kMask;
  return edit.fn == BinaryFn::kAdd   ? ScoreEdit::kAdd
         : edit.fn == BinaryFn::kMul ? ScoreEdit::kMultiply
                                     : ScoreEdit::kDivide;
}

class AttentionStep final : public Kernel {
 public:
  explicit AttentionStep(const AttentionOp& op) : op_(op) {}

  std::string_view name() const override { return "tiled attention"; }

  void Run(Frame& frame) const override {
    const TensorView& values = frame.input(AttentionOp::kValues);
    const TensorView& y = frame.output();
    if (frame.input(AttentionOp::kKeys).size() == 0 || values.size() == 0 || y.size() == 0) {
      return op_.Evaluate(frame);
    }
    const int rank = y.rank();
    Attention::Edit edits[AttentionOp::kMostEdits];
    for (int i = 0; i < std::ssize(op_.edits); ++i) {
      const AttentionOp::Edit& edit = op_.edits[i];
      const TensorView& operand = frame.input(AttentionOp::kFirstOperand + i);
      edits[i] = {KindOf(edit),
                  edit.after_softmax,
                  edit.fill,
                  {operand.bytes(), BroadcastStrides(operand.shape(), rank)}};
    }
    const auto array = [&](int role) {
      return Attention::Array<const float>{frame.in<float>(role),
                                           op_.StridesAs(role, frame.input(role))};
    };
    const Shape result = op_.ShapeAs(AttentionOp::kResult, y);
    const TensorView past_keys = op_.Past(AttentionOp::kKeys, frame);
    const TensorView past_values = op_.Past(AttentionOp::kValues, frame);
    const int64_t past = op_.ShapeAs(AttentionOp::kValues, past_values)[rank - 2];
    const Attention::Call call = {
        .heads = result.Sub(0, rank - 2),
        .group = op_.group,
        .queries = result[rank - 2],
        .keys = past + op_.ShapeAs(AttentionOp::kValues, values)[rank - 2],
        .key_features = frame.input(AttentionOp::kQueries).dim(-1),
        .value_features = result.back(),
        .scale = op_.scale,
        .query = array(AttentionOp::kQueries),
        .key = array(AttentionOp::kKeys),
        .value = array(AttentionOp::kValues),
        .output = {y.data<float>(), op_.StridesAs(AttentionOp::kResult, y)},
        .edits = std::span(edits, op_.edits.size()),
        .past = past,
        .past_key = {past_keys.data<float>(), op_.StridesAs(AttentionOp::kKeys, past_keys)},
        .past_value = {past_values.data<float>(),
                       op_.StridesAs(AttentionOp::kValues, past_values)}};
    kernel_.Run(call, frame.Scratch(Attention::ScratchBytes(call, frame.threads())),
                frame.threads());
  }

 private:
  const AttentionOp& op_;
  Attention kernel_;
};

}  // namespace

std::unique_ptr<Kernel> MakeAttentionKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<AttentionOp>();
  return op ? std::make_unique<AttentionStep>(*op) : nullptr;
}

}  // namespace vivace
