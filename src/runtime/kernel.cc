#include "runtime/kernel.h"

#include "graph/evaluate.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

constexpr KernelMaker kMakers[] = {
    MakeDenseKernel,      MakeMatMulKernel,         MakeRecurrentKernel,
    MakeActivationKernel, MakeBinaryKernel,         MakeScaleShiftKernel,
    MakeTransposeKernel,  MakeSoftmaxKernel,        MakeLayerNormKernel,
    MakeReduceKernel,     MakeConvolutionKernel,    MakePoolKernel,
    MakeByteKernel,       MakeQuantizedDenseKernel, MakeQuantizedConvolutionKernel,
    MakeSeparableKernel,  MakePreluKernel,          MakeUnaryKernel,
    MakeResizeKernel,     MakeAttentionKernel,      MakeDynamicDenseKernel,
};

class ReferenceKernel final : public Kernel {
 public:
  explicit ReferenceKernel(const Op& op) : op_(op) {}
  std::string_view name() const override { return "reference"; }
  void Run(Frame& frame) const override { RunReferenceLoop(op_, frame); }

 private:
  const Op& op_;
};

}  // namespace

std::unique_ptr<Kernel> ChooseKernel(const Node& node, Constants& constants) {
  for (const KernelMaker make : kMakers) {
    if (auto kernel = make(node, constants)) return kernel;
  }
  return std::make_unique<ReferenceKernel>(*node.op);
}

}  // namespace vivace
