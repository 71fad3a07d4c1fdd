#include "kernels/attention/attention.h"

#include <algorithm>
#include <vector>

#include "ops/fused/attention.h"
#include "ops/strided.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

class AttentionStep final : public Kernel {
 public:
  explicit AttentionStep(const AttentionOp& op) : op_(op) {
    for (const AttentionOp::Edit& edit : op.edits) {
      arithmetic_.emplace_back(edit.fn == BinaryFn::kAdd   ? Arithmetic::kAdd
                               : edit.fn == BinaryFn::kMul ? Arithmetic::kMultiply
                                                           : Arithmetic::kDivide);
    }
  }

  std::string_view name() const override { return "fused attention"; }

  void Run(Frame& frame) const override {
    const TensorView& keys = frame.input(AttentionOp::kKeys);
    const TensorView& y = frame.output();
    if (keys.size() == 0 || y.size() == 0) return op_.Evaluate(frame);
    Attention::Edit edits[AttentionOp::kMostEdits];
    for (int i = 0; i < std::ssize(op_.edits); ++i) {
      const AttentionOp::Edit& edit = op_.edits[i];
      const TensorView& operand = frame.input(AttentionOp::kFirstOperand + i);
      edits[i] = {edit.after_softmax, edit.fn ? &arithmetic_[i] : nullptr, edit.fill,
                  operand.bytes()};
      std::ranges::copy(BroadcastStrides(operand.shape(), 4), edits[i].strides);
    }
    const Attention attention({.batch = y.dim(0),
                               .heads = y.dim(2),
                               .queries = y.dim(1),
                               .keys = keys.dim(1),
                               .key_features = keys.dim(3),
                               .value_features = y.dim(3)},
                              isa_);
    attention.Run(frame.in<float>(AttentionOp::kQueries), keys.data<float>(),
                  frame.in<float>(AttentionOp::kValues), y.data<float>(),
                  frame.Scratch(attention.ScratchBytes(frame.threads())), frame.threads(),
                  std::span(edits, op_.edits.size()));
  }

 private:
  const AttentionOp& op_;
  std::vector<BinaryKernel> arithmetic_;  // For each edit.
  Isa isa_ = ActiveIsa();
};

}  // namespace

std::unique_ptr<Kernel> MakeAttentionKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<AttentionOp>();
  return op ? std::make_unique<AttentionStep>(*op) : nullptr;
}

}  // namespace vivace
