#include "kernels/attention.h"

#include "ops/attention.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

class AttentionStep final : public Kernel {
 public:
  std::string_view name() const override { return "fused attention"; }

  void Run(Frame& frame) const override {
    const TensorView& keys = frame.input(AttentionOp::kKeys);
    const TensorView& y = frame.output();
    if (keys.size() == 0 || y.size() == 0) return AttentionOp::Evaluate(frame);
    const Attention attention({.batch = y.dim(0),
                               .heads = y.dim(2),
                               .queries = y.dim(1),
                               .keys = keys.dim(1),
                               .key_features = keys.dim(3),
                               .value_features = y.dim(3)},
                              isa_);
    attention.Run(frame.in<float>(AttentionOp::kQueries), keys.data<float>(),
                  frame.in<float>(AttentionOp::kValues), y.data<float>(),
                  frame.Scratch(attention.ScratchBytes(frame.threads())), frame.threads());
  }

 private:
  Isa isa_ = ActiveIsa();
};

}  // namespace

std::unique_ptr<Kernel> MakeAttentionKernel(const Node& node, Constants& /*constants*/) {
  return node.As<AttentionOp>() ? std::make_unique<AttentionStep>() : nullptr;
}

}  // namespace vivace
