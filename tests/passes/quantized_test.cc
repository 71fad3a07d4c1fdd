#include <random>

#include "kernels/quantized/dynamic.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/math/binary.h"
#include "ops/math/reduce.h"
#include "ops/media/resize.h"
#include "ops/nn/convolution.h"
#include "ops/nn/pooling.h"
#include "ops/quantized/quantize.h"
#include "passes/optimize.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace vivace {
namespace {

using enum DType;

Tensor RandomBytes(DType dtype, const Shape& shape) {
  Tensor bytes = Tensor::Uninitialized(dtype, shape);
  std::mt19937 random(bytes.size());
  std::generate_n(bytes.bytes(), bytes.size(), [&] { return static_cast<std::byte>(random()); });
  return bytes;
}

// Scales are powers of two and zero points even, so that floats and integers round alike.
int64_t Zero(Value x) { return x.dtype() == kInt8 ? -6 : 122; }
Value Real(Value x) { return Dequantize(x, {{0.125F}, {Zero(x)}}); }
Value Stored(Value real, Value like, float scale) {
  return Quantize(real, like.dtype(), {{scale}, {Zero(like)}});
}

// As TensorFlow Lite has them: int8 with a scale for each channel, or uint8 with a zero point.
Value Weights(Value x, const Shape& shape, int axis) {
  const Value bytes = Literal(RandomBytes(x.dtype(), shape));
  if (x.dtype() == kUInt8) return Dequantize(bytes, {{1.0F / 64}, {101}});
  Quantization quantization = {{}, std::vector<int64_t>(shape[axis]), axis};
  for (int i = 0; i < shape[axis]; ++i) quantization.scales.push_back(1.0F / (32 << i % 3));
  return Dequantize(bytes, quantization);
}
Value Bias(int64_t count) {
  return Dequantize(Literal(RandomBytes(kInt8, {count})), {{0.25F}, {0}});
}

Value Conv(Value x, const Window& window) {
  return Stored(Convolve(Real(x), Weights(x, {3, 3, 6, 5}, 3), window) + Bias(5), x, 2);
}
Value Padded(Value x, double fill) {
  return Pad(x, Ints({0, 1, 0, 0}), Ints({0, 2, 1, 0}), PadMode::kConstant,
             Scalar(fill, x.dtype()));
}

struct Example {
  const char* steps;  // What is left to run.
  Value (*build)(Value x);
};

// clang-format off
constexpr Example kExamples[] = {
    {"QuantizedDense", [](Value x) {
       return Stored(Relu(MatMul(Real(x), Weights(x, {6, 9}, 1)) + Bias(9)), x, 0.5); }},
    {"QuantizedDense", [](Value x) {
       return Stored(MatMul(Real(x), Weights(x, {9, 6}, 0), {.b = true}), x, 0.5); }},
    {"QuantizedConvolution", [](Value x) { return Conv(x, {.strides = {2, 1}, .same = true}); }},
    {"QuantizedConvolution", [](Value x) { return Conv(Padded(x, Zero(x)), {.dilations = {1, 2}}); }},
    {"Pad QuantizedConvolution", [](Value x) { return Conv(Padded(x, 3), {}); }},
    {"QuantizedConvolution", [](Value x) {
       const Value y = Convolve(Real(x), Weights(x, {2, 3, 1, 12}, 3), {.same = true});
       return Stored(Activate(y, Activation::Clamp(0, 6)), x, 0.125); }},
    {"QuantizedConvolution", [](Value x) {
       return Stored(ConvolveDepthwise(Real(x), Weights(x, {3, 3, 6, 1}, 2), {}), x, 1); }},
    {"QuantizedConvolution", [](Value x) {
       return Stored(Convolve(Real(x), Weights(x, {1, 2, 3, 4}, 3), {}), x, 1); }},
    {"QuantizedConvolution", [](Value x) {
       const Window window = {.strides = {2, 2}, .same = true};
       const Value filter = Weights(x, {3, 3, 4, 6}, 2);
       return Stored(ConvolveTransposed(Real(x), filter, Ints({10, 13}), window) + Bias(4), x, 1); }},
    {"Table", [](Value x) { return Stored(Real(x) * Real(Stored(Sigmoid(Real(x)), x, 1.0F / 128)), x, 0.1F); }},
    {"Table", [](Value x) { return Quantize(Real(x) - 1.5, kUInt8, {{0.3F}, {7}}); }},
    {"", [](Value x) { return Stored(Real(x), x, 0.125); }},
    {"QuantizedBinary", [](Value x) {
       return Stored(Relu(Real(x) - Real(Literal(RandomBytes(kInt8, {7, 1})))), x, 0.25); }},
    {"QuantizedPool QuantizedBinary", [](Value x) {
       return Stored(Real(x) * Real(Stored(Mean(Real(x), {1, 2}, true), x, 0.0625)), x, 0.5); }},
    {"QuantizedPool", [](Value x) { return Stored(Mean(Real(x), {1, 2}), x, 0.0371F); }},
    {"QuantizedPool", [](Value x) {
       return Stored(AveragePool(Real(x), {2, 2}, {.strides = {2, 2}, .same = true}), x, 0.125); }},
    {"QuantizedPool", [](Value x) { return MaxPool(x, {3, 2}, {.same = true}); }},
    {"QuantizedPool Table", [](Value x) { return Stored(MaxPool(Real(x), {2, 2}, {}), x, 0.3F); }},
    {"QuantizedPool Dequantize", [](Value x) { return Reduce(ReduceFn::kMax, Real(x), {1, 2}); }},
    {"QuantizedPool", [](Value x) { return Reduce(ReduceFn::kMax, x, {1, 2}); }},
    {"QuantizedArgMax", [](Value x) { return ArgMax(x, -1); }},
    {"Dequantize QuantizedResize", [](Value x) {
       return Stored(ResizeAxis(Real(x), 1, Int(10), {}), x, 0.125); }},
    {"Table Concat", [](Value x) {
       return Stored(Concat({Real(x), Dequantize(x, {{0.2F}, {1}})}, -1), x, 0.125); }},
    // What no integer op computes stays in float.
    {"Dequantize Dense Quantize", [](Value x) {
       const Quantization by_row = {{1, 2, 1, 2, 1, 2}, std::vector<int64_t>(6), 0};
       return Stored(MatMul(Real(x), Dequantize(Literal(RandomBytes(kInt8, {6, 6})), by_row)), x, 64); }},
    {"Dequantize Reduce Quantize", [](Value x) { return Stored(Sum(Real(x), {3}), x, 1); }},
};
// clang-format on

Twins TwinsOf(DType dtype, const Dims& dims, Value (*build)(Value)) {
  return Twins([=](Module&) { return Values{build(Input(dtype, dims))}; });
}

TEST(QuantizedGroups, BecomeIntegerOpsThatComputeTheSame) {
  for (const DType dtype : {kInt8, kUInt8}) {
    for (const Example& example : kExamples) {
      SCOPED_TRACE(fmt::format("example {} on {}", &example - kExamples, dtype));
      Twins twins = TwinsOf(dtype, {Dim(), 5, 7, 6}, example.build);
      EXPECT_EQ(twins.Steps(), example.steps);
      for (const int64_t batch : {2, 0, 1}) twins.Run({RandomBytes(dtype, {batch, 5, 7, 6})});
    }
  }
}

TEST(QuantizedGroups, HaveReferenceLoopsThatComputeTheSame) {
  for (const Example& example : kExamples) {
    SCOPED_TRACE(&example - kExamples);
    const GraphBuilder build = [&](Module&) {
      return Values{example.build(Input(kInt8, Dims{2, 5, 7, 6}))};
    };
    Module module = ModuleOf(build);
    Optimize(*module.functions[0].graph);
    Engine integers(std::move(module), "", {.optimize = false});
    const Tensor x = RandomBytes(kInt8, {2, 5, 7, 6});
    const TensorView inputs[] = {x};
    ExpectClose(Stream(integers, Stream::kOwned).Run(0, inputs)[0], Twins(build).Run({x})[0]);
  }
}

TEST(DynamicRangeWeights, StayBytesOnlyIfTheOpMayRoundItsInput) {
  const auto check = [](const Shape& shape, auto dequantize, std::string_view steps) {
    Twins twins([&](Module&) {
      const Value x = Input(kFloat32, Dims{Dim(), 3, shape[shape.size() - 2]});
      const Value weights = dequantize(Literal(RandomBytes(kInt8, shape)), {{1.0F / 128}, {0}});
      const Value y = shape.size() == 2 ? MatMul(x, weights) : Convolve(x, weights, {});
      return Values{Relu(y + Bias(shape.back()) + x)};
    });
    EXPECT_EQ(twins.Steps(), steps);
    // Steps of 1/151 from -104 to 151 lose nothing when they are rounded to 8 bits or to 16.
    const Tensor x = Random({2, 3, shape.back()});
    for (int64_t i = 0; i < x.size(); ++i) {
      const int64_t place = i % shape.back();
      x.data<float>()[i] = (place == 0   ? 151
                            : place == 1 ? -104
                                         : std::round(x.data<float>()[i] * 104)) /
                           151;
    }
    twins.Run({x});
  };
  check({70, 70}, DequantizeDynamic, DynamicGemm::BeatsFloat() ? "DynamicDense" : "Dense");
  check({1, 70, 70}, DequantizeDynamic, DynamicGemm::BeatsFloat() ? "DynamicDense" : "Convolution");
  check({70, 70}, Dequantize, "Dense");
  check({8, 8}, DequantizeDynamic, "Dense");
}

TEST(QuantizedGroups, StayInFloatIfASumCouldOverflow) {
  const auto steps = [](double weight) {
    return Twins([=](Module&) {
             const Value x = Input(kInt8, Dims{1, 70000});
             const Value bytes = Fill(Ints({70000, 2}), weight, kInt8);
             return Values{Stored(MatMul(Real(x), Dequantize(bytes, {{1}, {0}})), x, 1e6)};
           })
        .Steps();
  };
  EXPECT_EQ(steps(100), "QuantizedDense");
  EXPECT_EQ(steps(-128), "Dequantize Dense Quantize");
}

}  // namespace
}  // namespace vivace
