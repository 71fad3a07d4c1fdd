#include <optional>
#include <utility>

#include "kernels/conv/convolution.h"
#include "kernels/conv/pooling.h"
#include "kernels/conv/separable.h"
#include "ops/fused/separable.h"
#include "ops/nn/convolution.h"
#include "ops/nn/pooling.h"
#include "runtime/steps/geometry.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

// The shape, with zeros for sizes that are not known at load.
Shape KnownSizes(const Dims& dims) {
  Shape sizes;
  for (const Dim dim : dims) sizes.push_back(dim.known() ? dim.value() : 0);
  return sizes;
}

// A convolution op with its constants packed.
class PackedConvolution {
 public:
  // The filter is the node's input number `weights_at`, and the bias follows it.
  PackedConvolution(const ConvolutionOp& op, const Dims& x, const Dims& y, const Node& node,
                    int weights_at, Constants& constants)
      : op_(op), filter_shape_(*node.input(weights_at).shape()) {
    const Geometry known = GeometryFor(KnownSizes(x), KnownSizes(y));
    turned_ = node.As<ConvolutionOp>() && x.size() == 4 && known.width.input == 1 &&
              known.width.IsPointwise();
    const int64_t channels = x.back().value();
    const int64_t groups = channels / filter_shape_[filter_shape_.size() - 2];
    const bool is_matrix = known.taps() == 1 && groups == 1 && !op.transposed;
    const Constants::Matrix weights = is_matrix ? constants.TakeMatrix(weights_at)
                                                : Constants::Matrix{constants.Take(weights_at)};
    const Tensor bias = constants.Take(weights_at + 1);
    const Filter filter = {.weights = weights.owner.data<float>(),
                           .bias = bias.data<float>(),
                           .activation = op.activation,
                           .channels = channels,
                           .outputs = filter_shape_.back(),
                           .groups = groups,
                           .geometry = GeometryFor(KnownSizes(x), KnownSizes(y)),
                           .outputs_first = weights.view.column_stride != 1,
                           .owner = weights.owner.owner()};
    kernel_ = op.transposed ? MakeTransposedConvolution(filter) : MakeConvolution(filter);
  }

  const Convolution& kernel() const { return *kernel_; }

  Geometry GeometryFor(const Shape& x, const Shape& y) const {
    Geometry geometry = op_.transposed ? GeometryOf(op_.window, filter_shape_, y, x)
                                       : GeometryOf(op_.window, filter_shape_, x, y);
    if (turned_) std::swap(geometry.height, geometry.width);
    return geometry;
  }

  // As a stage of a separable block. Turns `shape` from that of its input to that of its output.
  Stage Advance(Shape& shape) const {
    const Shape x = shape;
    for (const int axis : {0, 1}) {
      shape[1 + axis] = op_.window.OutputSize(axis, x[1 + axis], filter_shape_[axis]).value();
    }
    shape.back() = filter_shape_.back();
    return {kernel_.get(), GeometryFor(x, shape), x.back(), shape.back()};
  }

 private:
  ConvolutionOp op_;
  Shape filter_shape_;
  bool turned_ = false;  // An image one pixel wide is run as one line, which kernels are tuned for.
  std::unique_ptr<Convolution> kernel_;
};

class ConvolutionStep final : public Kernel {
 public:
  explicit ConvolutionStep(PackedConvolution packed) : packed_(std::move(packed)) {}

  std::string_view name() const override { return packed_.kernel().name(); }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(LinearOp::kX);
    const TensorView& y = frame.output();
    if (y.size() == 0) return;
    const Geometry geometry = packed_.GeometryFor(x.shape(), y.shape());
    const Convolution& kernel = packed_.kernel();
    kernel.Run(geometry, {x.data<float>(), frame.in<float>(LinearOp::kResidual), y.data<float>()},
               frame.Scratch(kernel.ScratchBytes(geometry, frame.threads())), frame.threads());
  }

 private:
  PackedConvolution packed_;
};

class SeparableStep final : public Kernel {
 public:
  SeparableStep(const Node& node, Constants& constants) {
    const auto& op = *node.As<SeparableOp>();
    Dims x = node.input(op.kX).dims();
    for (int i = 0; i < op.kStages; ++i) {
      if (!op.stages[i]) continue;
      const Dims y = op.ResultOf(i, x, node.input(op.WeightsOf(i)).dims());
      stages_[i].emplace(*op.stages[i], x, y, node, op.WeightsOf(i), constants);
      x = y;
    }
  }

  std::string_view name() const override { return "banded convolutions"; }

  void Run(Frame& frame) const override {
    if (frame.output().size() == 0) return;
    Shape shape = frame.input(SeparableOp::kX).shape();
    Stage stages[SeparableOp::kStages];
    for (int i = 0; i < SeparableOp::kStages; ++i) {
      if (stages_[i]) stages[i] = stages_[i]->Advance(shape);
    }
    const SeparableBlock block(stages[0], stages[1], stages[2], frame.threads());
    block.Run({frame.in<float>(SeparableOp::kX), frame.in<float>(SeparableOp::kResidual),
               frame.out<float>()},
              frame.Scratch(block.ScratchBytes()));
  }

 private:
  std::optional<PackedConvolution> stages_[SeparableOp::kStages];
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
  return std::make_unique<ConvolutionStep>(
      PackedConvolution(*op, x.dims(), node.output().dims(), node, op->kWeights, constants));
}

std::unique_ptr<Kernel> MakeSeparableKernel(const Node& node, Constants& constants) {
  return node.As<SeparableOp>() ? std::make_unique<SeparableStep>(node, constants) : nullptr;
}

std::unique_ptr<Kernel> MakePoolKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<PoolOp>();
  return op != nullptr && MakesFloats(node) ? std::make_unique<PoolStep>(*op) : nullptr;
}

}  // namespace vivace
