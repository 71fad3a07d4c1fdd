// Activations, normalizations, and changes between real numbers and integers.

#include <algorithm>
#include <cmath>

#include "graph/builder.h"
#include "import/tflite/op_table.h"
#include "ops/array/layout.h"
#include "ops/math/binary.h"
#include "ops/math/reduce.h"
#include "ops/nn/normalize.h"
#include "ops/nn/pooling.h"
#include "ops/quantized/quantize.h"

namespace vivace::tflite {
namespace {

template <Activation::Kind kKind>
Value Plain(Operation& op) {
  return Activate(op.Real(0), Activation{kKind});
}

template <int kLow, int kHigh>
Value Clamp(Operation& op) {
  return Activate(op.Real(0), Activation::Clamp(kLow, kHigh));
}

Value Elu(Operation& op) { return Activate(op.Real(0), Activation::Elu()); }

Value LeakyRelu(Operation& op) {
  return Activate(op.Real(0), Activation::LeakyRelu(op.Options<schema::LeakyRelu>().alpha()));
}

Value Gelu(Operation& op) {
  const bool approximate = op.Options<schema::Gelu>().approximate();
  return Activate(op.Real(0), Activation{approximate ? Activation::kGeluTanh : Activation::kGelu});
}

Value PRelu(Operation& op) {
  const Value x = op.Real(0);
  return Relu(x) + op.Real(1) * Minimum(x, Scalar(0, x.dtype()));
}

Value SoftmaxOf(Operation& op) {
  const float beta = op.Options<schema::Softmax>().beta();
  return Softmax(beta == 1 ? op.Real(0) : op.Real(0) * beta);
}

Value LogSoftmaxOf(Operation& op) { return LogSoftmax(op.Real(0)); }

Value L2Normalization(Operation& op) {
  const Value x = op.Real(0);
  const Value norm = Maximum(Sqrt(Sum(Square(x), {-1}, true)), Scalar(1e-6, x.dtype()));
  return Activate(x / norm, op.Options<schema::L2Norm>().activation());
}

Value LocalResponseNormalization(Operation& op) {
  const auto& options = op.Options<schema::LocalResponse>();
  const Value x = op.Input(0);
  const int64_t radius = std::min<int64_t>(options.radius(), x.size(-1));
  const int64_t taps = 2 * radius + 1;
  const Value margins = Ints({0, radius, 0});
  const Value squares = Pad(Reshape(Square(x), {-1, x.size(-1), 1}), margins, margins);
  const Value sums = Reshape(AveragePool(squares, {taps}, {}), ShapeOf(x)) * taps;
  return x * Pow(options.bias() + options.alpha() * sums, Scalar(-options.beta(), x.dtype()));
}

// Either side may be quantized, and the result is quantized for us.
Value Requantize(Operation& op) {
  const std::optional<Quantization>& quantization = op.InputInfo(0).quantization;
  const Value x = op.Input(0);
  if (IsInteger(x.dtype()) && quantization) return Dequantize(x, *quantization);
  return op.InputInfo(0).blocks ? op.Weights(0) : Cast(x, DType::kFloat32);
}

Value FakeQuant(Operation& op) {
  const auto& options = op.Options<schema::FakeQuant>();
  if (options.narrow_range()) Fail<UnsupportedError>("it has a narrow range");
  // The range is moved so that zero is on the grid.
  const float steps = std::exp2(static_cast<float>(options.num_bits())) - 1;
  const float scale = (options.max() - options.min()) / steps;
  const float zero = std::round(std::min(std::max(-options.min() / scale, 0.0F), steps));
  const float low = -zero * scale;
  const Value x = Activate(op.Input(0), Activation::Clamp(low, (steps - zero) * scale));
  return Floor((x - low) * (1 / scale) + 0.5) * scale + low;
}

constexpr OpKind kOps[] = {
    {"DEQUANTIZE", Requantize},
    {"ELU", Elu},
    {"EXP", Plain<Activation::kExp>},
    {"FAKE_QUANT", FakeQuant},
    {"GELU", Gelu},
    {"HARD_SWISH", Plain<Activation::kHardSilu>},
    {"L2_NORMALIZATION", L2Normalization},
    {"LEAKY_RELU", LeakyRelu},
    {"LOCAL_RESPONSE_NORMALIZATION", LocalResponseNormalization},
    {"LOGISTIC", Plain<Activation::kSigmoid>},
    {"LOG_SOFTMAX", LogSoftmaxOf},
    {"PRELU", PRelu},
    {"QUANTIZE", Requantize},
    {"RELU", Plain<Activation::kRelu>},
    {"RELU6", Clamp<0, 6>},
    {"RELU_0_TO_1", Clamp<0, 1>},
    {"RELU_N1_TO_1", Clamp<-1, 1>},
    {"SOFTMAX", SoftmaxOf},
    {"TANH", Plain<Activation::kTanh>},
};

}  // namespace

OpTable ActivationOps() { return kOps; }

}  // namespace vivace::tflite
