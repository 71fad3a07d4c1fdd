#include <vector>

#include "kernels/quantized/convolution.h"
#include "ops/common.h"
#include "runtime/steps/geometry.h"
#include "runtime/steps/makers.h"
#include "runtime/steps/quantized.h"

namespace vivace {
namespace {

// The constants of a node, with the result's scale and zero point worked in.
class LinearConstants {
 public:
  LinearConstants(const Node& node, const QuantizedLinearOp& op, Constants& constants)
      : bytes_(constants.Take(op.kWeights)),
        coding_(CodingOf(node.input(op.kWeights), op.weight_zero)) {
    const Tensor scales = constants.Take(op.kScales);
    const Tensor bias = constants.Take(op.kBias);
    scales_.resize(scales.size());
    offsets_.resize(scales.size());
    for (int64_t i = 0; i < scales.size(); ++i) {
      const double real = node.input(op.kBias) ? bias.data<float>()[i] : 0;
      scales_[i] = scales.data<float>()[i] / op.result.scale;
      offsets_[i] = static_cast<float>(real / op.result.scale + op.result.zero);
    }
  }

  ByteWeights weights() const {
    return {BytesOf(bytes_), coding_, scales_.data(), offsets_.data()};
  }
  const Shape& shape() const { return bytes_.shape(); }

 private:
  Tensor bytes_;
  ByteCoding coding_;
  std::vector<float> scales_;
  std::vector<float> offsets_;
};

class DenseStep final : public Kernel {
 public:
  explicit DenseStep(QuantizedGemm product) : product_(std::move(product)) {}

  std::string_view name() const override { return "8-bit product"; }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(0);
    product_.Run(BytesOf(x), SizeBetween(x.shape(), 0, x.rank() - 1), BytesOf(frame.output()),
                 frame.Scratch(product_.ScratchBytes(frame.threads())), frame.threads());
  }

 private:
  QuantizedGemm product_;
};

template <typename Convolution>
class ConvolutionStep final : public Kernel {
 public:
  ConvolutionStep(std::string_view name, const QuantizedConvolutionOp& op, const ByteFilter& filter,
                  Convolution convolution)
      : name_(name),
        op_(op),
        taps_{filter.height, filter.width},
        convolution_(std::move(convolution)) {}

  std::string_view name() const override { return name_; }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(0);
    const TensorView& y = frame.output();
    if (y.size() == 0) return;
    const Geometry geometry = op_.transposed ? GeometryOf(op_.window, taps_, y.shape(), x.shape())
                                             : GeometryOf(op_.window, taps_, x.shape(), y.shape());
    std::byte* scratch = frame.Scratch(convolution_.ScratchBytes(geometry, frame.threads()));
    convolution_.Run(geometry, BytesOf(x), BytesOf(y), scratch, frame.threads());
  }

 private:
  std::string_view name_;
  const QuantizedConvolutionOp& op_;
  Shape taps_;
  Convolution convolution_;
};

}  // namespace

std::unique_ptr<Kernel> MakeQuantizedDenseKernel(const Node& node, Constants& constants) {
  const auto* op = node.As<QuantizedDenseOp>();
  if (op == nullptr) return nullptr;
  const LinearConstants linear(node, *op, constants);
  return std::make_unique<DenseStep>(
      QuantizedGemm(linear.weights(), linear.shape()[1], linear.shape()[0],
                    CodingOf(node.input(0), op->x_zero), RangeOf(op->result)));
}

std::unique_ptr<Kernel> MakeQuantizedConvolutionKernel(const Node& node, Constants& constants) {
  const auto* op = node.As<QuantizedConvolutionOp>();
  if (op == nullptr) return nullptr;
  const LinearConstants linear(node, *op, constants);
  const Dim pixels = node.output().ranked() ? Product(node.output().dims().Sub(1, 3)) : Dim();
  const ByteFilter filter = {.weights = linear.weights(),
                             .outputs = linear.shape()[0],
                             .height = linear.shape()[1],
                             .width = linear.shape()[2],
                             .depth = linear.shape()[3],
                             .groups = op->groups,
                             .input = CodingOf(node.input(0), op->x_zero),
                             .range = RangeOf(op->result),
                             .pixels = pixels.known() ? pixels.value() : 0};
  const auto step = [&]<typename T>(std::string_view name, T convolution) {
    return std::make_unique<ConvolutionStep<T>>(name, *op, filter, std::move(convolution));
  };
  if (op->transposed) {
    const Shape& strides = op->window.strides;
    return step("8-bit transposed convolution",
                QuantizedTransposedConvolution(filter, strides[0], strides[1]));
  }
  if (QuantizedDepthwise::Suits(filter)) return step("8-bit depthwise", QuantizedDepthwise(filter));
  return step("8-bit convolution", QuantizedConvolution(filter));
}

}  // namespace vivace
