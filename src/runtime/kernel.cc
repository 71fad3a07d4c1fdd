#include "runtime/kernel.h"

#include "graph/evaluate.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

constexpr KernelMaker kMakers[] = {
    MakeStoredDenseKernel,
    MakeNarrowGatherKernel,
    MakeDenseKernel,
    MakeMatMulKernel,
    MakeRecurrentKernel,
    MakeActivationKernel,
    MakeBinaryKernel,
    MakeScaleShiftKernel,
    MakeTransposeKernel,
    MakeSoftmaxKernel,
    MakeLayerNormKernel,
    MakeReduceKernel,
    MakeConvolutionKernel,
    MakePoolKernel,
    MakeByteKernel,
    MakeQuantizedDenseKernel,
    MakeQuantizedConvolutionKernel,
    MakeSeparableKernel,
    MakePreluKernel,
    MakeUnaryKernel,
    MakeResizeKernel,
    MakeAttentionKernel,
    MakeDynamicDenseKernel,
    MakeGroupNormKernel,
    MakeChainKernel,
    MakeMoveKernel,
    MakeArgReduceKernel,
    MakeForestKernel,
};

class ReferenceKernel final : public Kernel {
 public:
  explicit ReferenceKernel(const Node& node) : op_(*node.op), calls_(!node.subgraphs.empty()) {}
  std::string_view name() const override { return calls_ ? "control flow" : "reference"; }
  void Run(Frame& frame) const override { RunReferenceLoop(op_, frame); }

 private:
  const Op& op_;
  bool calls_;  // Its time is that of other steps.
};

}  // namespace

std::unique_ptr<Kernel> ChooseKernel(const Node& node, Constants& constants) {
  for (const KernelMaker make : kMakers) {
    if (auto kernel = make(node, constants)) return kernel;
  }
  return std::make_unique<ReferenceKernel>(node);
}

}  // namespace vivace
