#include "ops/nn/convolution.h"

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "ops/media/resize.h"
#include "ops/nn/pooling.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace vivace {
namespace {

struct Example {
  const char* steps;  // What is left to run.
  Value (*build)(Module& module, Value x);
};

const Window kSame = {.same = true};

Value Conv(Module& m, Value x, int64_t taps, int64_t outputs, const Window& window = kSame) {
  const Value filter = RandomWeight(m, {taps, taps, x.size(-1), outputs});
  return Convolve(x, filter, window) + RandomWeight(m, {outputs});
}
Value Depthwise(Module& m, Value x, int64_t taps, const Window& window = kSame) {
  return ConvolveDepthwise(x, RandomWeight(m, {taps, taps, x.size(-1), 1}), window);
}
Value Border(Value x, Value fill = {}) {
  return Pad(x, Ints({0, 1, 2, 0}), Ints({0, 2, 1, 0}), PadMode::kConstant, fill);
}
Value Ramp(Value x) { return Activate(x + 3, Activation::Clamp(0, 6)); }
Value Leak(Value x, Value slopes) {
  const Value below = slopes * Minimum(x, Scalar(0, x.dtype()));  // First, with any compiler.
  return Relu(x) + below;
}
Value ChannelsFirst(Value x) { return Transpose(x, {0, 3, 1, 2}); }
Value ChannelsLast(Value x) { return Transpose(x, {0, 2, 3, 1}); }

constexpr Example kExamples[] = {
    {"Convolution", [](Module& m, Value x) { return Conv(m, Border(x), 3, 5, {}); }},
    {"Pad Convolution", [](Module& m, Value x) { return Conv(m, Border(x), 3, 5); }},
    {"Pad Convolution",
     [](Module& m, Value x) { return Conv(m, Border(x, Scalar(1, x.dtype())), 3, 5, {}); }},
    {"Pad Convolution",
     [](Module& m, Value x) {
       return Conv(m, Pad(x, Ints({0, 1, 1, 0}), Ints({0, 1, 1, 2})), 3, 5, {});
     }},
    {"Activate Pool",
     [](Module&, Value x) {
       return MaxPool(Border(Relu(x)), {3, 3}, {});
     }},
    {"Activate Pad Pool",
     [](Module&, Value x) {
       return MaxPool(Border(Relu(x)), {2, 2}, {});
     }},
    {"Pad Pool",
     [](Module&, Value x) {
       return MaxPool(Border(x), {3, 3}, {});
     }},
    {"Activate Pad Pool",
     [](Module&, Value x) {
       return AveragePool(Border(Relu(x)), {3, 3}, {});
     }},

    {"Separable",
     [](Module& m, Value x) {
       return x + Conv(m, Relu(Depthwise(m, Conv(m, x, 1, 35), 3)), 1, 4);
     }},
    {"Separable",
     [](Module& m, Value x) {
       const Value stem = Tanh(Conv(m, x, 3, 70, {.strides = {2, 1}, .same = true}));
       return Depthwise(m, Border(stem), 5, {.strides = {2, 2}});
     }},
    {"Convolution Separable Binary",
     [](Module& m, Value x) {
       const Value wide = Conv(m, x, 1, 20);
       return Conv(m, Depthwise(m, wide, 3), 1, 20) * wide;
     }},

    {"Prelu",
     [](Module& m, Value x) {
       return Leak(x, RandomWeight(m, {1, 1, 4}));
     }},
    {"Prelu",
     [](Module& m, Value x) {
       return Leak(x, RandomWeight(m, {29, 33, 4}));
     }},
    {"Prelu", [](Module& m, Value x) { return Leak(x, RandomWeight(m, {1})); }},
    {"Prelu", [](Module& m, Value x) { return Relu(x) + RandomWeight(m, {4}) * Relu(Neg(x)); }},
    {"Chain",
     [](Module& m, Value x) {
       return Leak(x, RandomWeight(m, {33, 1}));
     }},
    {"Activate", [](Module&, Value x) { return x * (Ramp(x) * (1.0 / 6)); }},
    {"Activate", [](Module&, Value x) { return Ramp(x) * x / 6; }},
    {"Chain", [](Module&, Value x) { return Ramp(x) * x / 5; }},

    {"Slice Convolution Concat Pad",
     [](Module& m, Value x) {
       const Value y = Relu(ChannelsFirst(Conv(m, x, 3, 5)) * RandomWeight(m, {5, 1, 1}));
       const Value part = Slice(ChannelsFirst(x), -3, 1, 3);
       return ChannelsLast(Pad(Concat({y, part}, 1), Ints({0, 1, 2, 3}), Ints({0, 0, 1, 0})));
     }},

    {"Chain Resize", [](Module&, Value x) { return ResizeAxis(Sqrt(Abs(x)), 2, Int(50), {}); }},
    {"Convolution",
     [](Module& m, Value x) {
       return Relu(ConvolveTransposed(x, RandomWeight(m, {3, 4, 5, 4}), Ints({58, 65}),
                                      {.strides = {2, 2}, .same = true}));
     }},
};

TEST(ConvolutionPasses, LeaveFewerStepsAndTheSameAnswers) {
  for (const Example& example : kExamples) {
    SCOPED_TRACE(&example - kExamples);
    Twins twins([&](Module& m) {
      return Values{example.build(m, Input(DType::kFloat32, Dims{Dim(), 29, 33, 4}))};
    });
    EXPECT_EQ(twins.Steps(), example.steps);
    for (const int64_t batch : {2, 0}) twins.Run({Random({batch, 29, 33, 4})});
  }
}

TEST(ConvolutionPasses, SeparableBlocksTakeAnySize) {
  Twins twins([](Module& m) {
    const Value x = Input(DType::kFloat32, Dims{1, Dim(), Dim(), 3});
    const Window window = {.strides = {2, 2}, .same = true};
    return Values{Conv(m, Depthwise(m, Relu(Conv(m, x, 3, 24)), 3, window), 1, 7)};
  });
  EXPECT_EQ(twins.Steps(), "Separable");
  for (const int64_t size : {0, 1, 2, 9, 70}) twins.Run({Random({1, size, 131 - size, 3})});
}

}  // namespace
}  // namespace vivace
