#include "kernels/activator.h"
#include "ops/unary.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

class ActivationKernel final : public Kernel {
 public:
  explicit ActivationKernel(const Activation& activation) : activator_(activation) {}

  std::string_view name() const override { return "vector activation"; }

  void Run(Frame& frame) const override {
    activator_.Activate(frame.in<float>(0), frame.output().size(), frame.out<float>(),
                        frame.threads());
  }

 private:
  Activator activator_;
};

}  // namespace

std::unique_ptr<Kernel> MakeActivationKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<ActivateOp>();
  if (op == nullptr || !MakesFloats(node)) return nullptr;
  return std::make_unique<ActivationKernel>(op->activation);
}

}  // namespace vivace
