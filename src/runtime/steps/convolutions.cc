#include <algorithm>

#include "kernels/convolution.h"
#include "kernels/pooling.h"
#include "ops/convolution.h"
#include "ops/pooling.h"
#include "runtime/steps/geometry.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

// The shape, with zeros for sizes that are not known at load.
Shape KnownSizes(Value x) {
  Shape sizes;
  for (const Dim dim : x.dims()) sizes.push_back(dim.known() ? dim.value() : 0);
  return sizes;
}

class ConvolutionStep final : public Kernel {
 public:
  ConvolutionStep(const Node& node, const Tensor& weights, const Tensor& bias)
      : op_(*node.As<ConvolutionOp>()), taps_(weights.shape()) {
    const int64_t channels = node.input(op_.kX).size(-1);
    const Filter filter = {
        .weights = weights.data<float>(),
        .bias = bias.data<float>(),
        .activation = op_.activation,
        .channels = channels,
        .outputs = weights.dim(-1),
        .groups = channels / weights.dim(-2),
        .geometry = GeometryFor(KnownSizes(node.input(op_.kX)), KnownSizes(node.output()))};
    kernel_ = op_.transposed ? MakeTransposedConvolution(filter) : MakeConvolution(filter);
  }

  std::string_view name() const override { return kernel_->name(); }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(op_.kX);
    const TensorView& y = frame.output();
    if (y.size() == 0) return;
    const Geometry geometry = GeometryFor(x.shape(), y.shape());
    kernel_->Run(geometry, {x.data<float>(), frame.in<float>(op_.kResidual), y.data<float>()},
                 frame.Scratch(kernel_->ScratchBytes(geometry, frame.threads())), frame.threads());
  }

 private:
  Geometry GeometryFor(const Shape& x, const Shape& y) const {
    return op_.transposed ? GeometryOf(op_.window, taps_, y, x)
                          : GeometryOf(op_.window, taps_, x, y);
  }

  ConvolutionOp op_;
  Shape taps_;
  std::unique_ptr<Convolution> kernel_;
};

class PoolStep final : public Kernel {
 public:
  explicit PoolStep(const PoolOp& op) : op_(op), kernel_(op.average) {}

  std::string_view name() const override { return "vector pool"; }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(0);
    const TensorView& y = frame.output();
    kernel_.Run(GeometryOf(op_.window, op_.taps, x.shape(), y.shape()), y.dim(-1), x.data<float>(),
                y.data<float>(), frame.threads());
  }

 private:
  PoolOp op_;
  PoolKernel kernel_;
};

}  // namespace

std::unique_ptr<Kernel> MakeConvolutionKernel(const Node& node, Constants& constants) {
  const auto* op = node.As<ConvolutionOp>();
  if (op == nullptr || !MakesFloats(node)) return nullptr;
  const Value x = node.input(op->kX);
  const Value weights = node.input(op->kWeights);
  if (!IsFixed(weights) || !IsFixed(node.input(op->kBias)) || Product(weights.dims()) == 0 ||
      !x.ranked() || !x.dim(-1).known()) {
    return nullptr;
  }
  return std::make_unique<ConvolutionStep>(node, constants.Take(op->kWeights),
                                           constants.Take(op->kBias));
}

std::unique_ptr<Kernel> MakePoolKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<PoolOp>();
  return op != nullptr && MakesFloats(node) ? std::make_unique<PoolStep>(*op) : nullptr;
}

}  // namespace vivace
