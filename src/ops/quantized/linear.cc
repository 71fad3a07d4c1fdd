#include <algorithm>

#include "ops/common.h"
#include "ops/nn/convolution.h"
#include "ops/quantized/integer.h"

namespace vivace {
namespace {

// Of `count` elements of the input and of the weights.
int64_t Dot(const QuantizedLinearOp& op, const Frame& frame, int64_t x, int64_t weights,
            int64_t count) {
  int64_t sum = 0;
  for (int64_t k = 0; k < count; ++k) {
    sum += int64_t{ByteAt(frame.input(op.kX), x + k) - op.x_zero} *
           (ByteAt(frame.input(op.kWeights), weights + k) - op.weight_zero);
  }
  return sum;
}

void SetResult(const QuantizedLinearOp& op, const Frame& frame, int64_t i, int64_t sum) {
  const int64_t output = i % frame.output().dim(-1);
  const float* bias = frame.in<float>(op.kBias);
  const double real = static_cast<double>(sum) * frame.in<float>(op.kScales)[output];
  SetByte(frame.output(), i, op.result(real + (bias ? bias[output] : 0)));
}

void ConvolveImage(const QuantizedConvolutionOp& op, Frame& frame, int64_t image) {
  const TensorView& x = frame.input(op.kX);
  const TensorView& filter = frame.input(op.kWeights);
  const TensorView& y = frame.output();
  const Shape taps = SpatialAxes(filter.shape());
  const int64_t depth = filter.dim(-1);
  const int64_t outputs = y.dim(-1);
  const int64_t count = y.size() / y.dim(0);
  auto* sums = frame.Scratch<int64_t>(count);
  std::fill_n(sums, count, 0);

  // A transposed convolution walks the same pairs of pixels, with input and output swapped.
  const Shape narrow = SpatialAxes((op.transposed ? x : y).shape());
  const WindowWalk walk(op.window, SpatialAxes((op.transposed ? y : x).shape()), taps);
  for (int64_t place = 0; place < ElementCount(narrow); ++place) {
    for (int64_t tap = 0; tap < ElementCount(taps); ++tap) {
      const int64_t wide =
          walk.InputAt({place / narrow[1], place % narrow[1]}, {tap / taps[1], tap % taps[1]});
      const int64_t pixel = image * x.dim(1) * x.dim(2) + (op.transposed ? place : wide);
      for (int64_t j = 0; wide >= 0 && j < outputs; ++j) {
        sums[(op.transposed ? wide : place) * outputs + j] +=
            Dot(op, frame, pixel * x.dim(-1) + j / (outputs / op.groups) * depth,
                (j * ElementCount(taps) + tap) * depth, depth);
      }
    }
  }
  for (int64_t i = 0; i < count; ++i) SetResult(op, frame, image * count + i, sums[i]);
}

}  // namespace

std::string QuantizedLinearOp::Attributes() const {
  return fmt::format("zeros=({}, {}), {}", x_zero, weight_zero, ToString(result));
}

void QuantizedLinearOp::InferResult(Inference& shapes, const Dims& dims) {
  shapes.Expect(kScales, {dims.back()}, "the list of scales");
  shapes.Expect(kBias, {dims.back()}, "the bias");
  shapes.Set(0, dims);
}

bool QuantizedLinearOp::KeepsRowsApart(const Node& node) { return WorksWithinRows(node, -1); }

Dims QuantizedDenseOp::ProductDims(Inference& shapes) {
  const Dims weights = shapes.Ranked(kWeights, 2, "the matrix of weights");
  Dims dims = Dims::Filled(std::max(shapes.dims(kX).size(), 1), Dim());
  dims.back() = weights[1];
  dims = shapes.Expect(kX, dims, "the input");
  dims.back() = weights[0];
  return dims;
}

void QuantizedDenseOp::Evaluate(Frame& frame) const {
  const int64_t outputs = frame.input(kWeights).dim(0);
  const int64_t depth = frame.input(kWeights).dim(1);
  for (int64_t i = 0; i < frame.output().size(); ++i) {
    SetResult(*this, frame, i, Dot(*this, frame, i / outputs * depth, i % outputs * depth, depth));
  }
}

std::string QuantizedConvolutionOp::Attributes() const {
  return fmt::format("{}{}, groups={}, {}", transposed ? "transposed, " : "", ToString(window),
                     groups, QuantizedLinearOp::Attributes());
}

void QuantizedConvolutionOp::Infer(Inference& shapes) const {
  const Dims filter = shapes.Ranked(kWeights, 4, "the filter");
  const Dims x = shapes.Expect(kX, {Dim(), Dim(), Dim(), filter[3] * groups}, "the input");
  const Dims sizes = InferConvolvedSizes(shapes, window, x, SpatialAxes(filter),
                                         transposed ? std::optional(kSizes) : std::nullopt);
  InferResult(shapes, {x[0], sizes[0], sizes[1], filter[0]});
}

void QuantizedConvolutionOp::Evaluate(Frame& frame) const {
  for (int64_t image = 0; image < frame.output().dim(0); ++image) {
    ConvolveImage(*this, frame, image);
  }
}

}  // namespace vivace
