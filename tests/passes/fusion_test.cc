#include "base/convert.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/math/binary.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"
#include "ops/nn/convolution.h"
#include "ops/nn/normalize.h"
#include "ops/nn/recurrent.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace vivace {
namespace {

struct Example {
  const char* steps;  // What is left to run.
  Value (*build)(Module& module, Value x);
};

Value Dense(Module& m, Value x) {
  return MatMul(x, RandomWeight(m, {6, 6})) + RandomWeight(m, {6});
}
Value Affine(Module& m, Value x) { return x * RandomWeight(m, {6}) + RandomWeight(m, {1, 6}); }

RecurrentResult Lstm(Module& m, Value x, bool reverse) {
  return Recurrent({}, x,
                   {.reverse = reverse,
                    .kernel = RandomWeight(m, {x.size(-1), 12}),
                    .recurrent_kernel = RandomWeight(m, {3, 12}),
                    .h = Fill(MakeShape({SizeOf(x, 0), 3}), 0, x.dtype())});
}

constexpr Example kExamples[] = {
    {"Dense", [](Module& m, Value x) { return Relu(Affine(m, Dense(m, x))); }},
    {"Dense", [](Module& m, Value x) { return Tanh(x + Dense(m, x)); }},
    {"Dense",
     [](Module& m, Value x) {
       return Relu(Reshape(Dense(m, Reshape(x, {-1, 6})), ShapeOf(x)) / 3);
     }},
    {"Dense",
     [](Module& m, Value x) { return Minimum(Relu(Dense(m, x)), Scalar(0.5, x.dtype())); }},
    {"Dense ScaleShift", [](Module& m, Value x) { return Relu(Affine(m, Relu(Dense(m, x)))); }},
    {"Dense Binary", [](Module& m, Value x) { return (Dense(m, x) + x) * 2; }},
    {"Dense Binary", [](Module& m, Value x) { return 1 - Dense(m, x); }},
    {"Dense Binary",
     [](Module& m, Value x) {
       return Dense(m, x) * RandomWeight(m, {5, 1});
     }},
    {"Dense Chain",
     [](Module& m, Value x) {
       const Value y = Dense(m, x);
       return y - Relu(y);
     }},
    {"Convolution",
     [](Module& m, Value x) {
       return Relu(Affine(m, Convolve(x, RandomWeight(m, {3, 6, 6}), {})));
     }},
    {"LayerNorm", [](Module& m, Value x) { return Affine(m, Standardize(x, {-1}, 1e-3)); }},
    {"Activate", [](Module&, Value x) { return Sigmoid(x) * x * 1 + ZerosLike(x); }},
    {"Activate", [](Module&, Value x) { return Tanh(Cast(Cast(x, DType::kFloat64), x.dtype())); }},
    {"Cast Cast", [](Module&, Value x) { return Cast(Cast(x, DType::kFloat16), x.dtype()); }},
    {"Transpose",
     [](Module&, Value x) {
       return Transpose(Transpose(x, {1, 0, 2}), {0, 2, 1});
     }},
    {"Chain", [](Module&, Value x) { return Tanh(x) - Tanh(x); }},
    {"Slice", [](Module&, Value x) { return Reverse(Slice(x, 1, 0, 5), 1); }},
    {"Recurrent Concat",
     [](Module& m, Value x) {
       return Concat({Lstm(m, x, false).h, Lstm(m, x, true).c}, 1);
     }},
    {"Recurrent Slice Concat",
     [](Module& m, Value x) {
       return Concat({Lstm(m, Reverse(x, 1), false).sequence, Lstm(m, x, false).sequence}, 2);
     }},
    {"Reduce Cast Cast Recurrent",
     [](Module& m, Value x) {
       const Value ids = Cast(Sum(x, {2}), DType::kBool);
       return Lstm(m, Gather(RandomWeight(m, {2, 4}), Cast(ids, DType::kInt32)), true).sequence;
     }},
};

Twins TwinsOf(Value (*build)(Module&, Value)) {
  return Twins([=](Module& m) {
    return Values{build(m, Input(DType::kFloat32, Dims{Dim(), 5, 6}))};
  });
}

TEST(Passes, LeaveFewerStepsAndTheSameAnswers) {
  for (const Example& example : kExamples) {
    SCOPED_TRACE(&example - kExamples);
    Twins twins = TwinsOf(example.build);
    EXPECT_EQ(twins.Steps(), example.steps);
    for (const int64_t batch : {3, 0, 1}) twins.Run({Random({batch, 5, 6})});
  }
}

TEST(Passes, NewWeightsReachWhatWasFolded) {
  Twins twins = TwinsOf(kExamples[0].build);
  const Tensor x = Random({2, 5, 6});
  const Tensor before = twins.Run({x})[0];
  std::vector<Tensor> weights = twins.engine().GetWeights();
  for (Tensor& weight : weights) weight = Random(weight.shape(), 7);
  const std::vector<TensorView> views(weights.begin(), weights.end());
  twins.engine().SetWeights(views);
  twins.reference_engine().SetWeights(views);
  EXPECT_NE(ToDoubles(twins.Run({x})[0]), ToDoubles(before));
}

TEST(Rows, AreIndependentOnlyWhereThatCanBeProved) {
  const std::pair<bool, Value (*)(Module&, Value)> examples[] = {
      {true, [](Module& m, Value x) { return Softmax(Dense(m, x)); }},
      {true, [](Module& m, Value x) { return Lstm(m, x, false).h; }},
      {true,
       [](Module&, Value x) {
         return Mean(Reshape(x, {SizeOf(x, 0), -1}), {1});
       }},
      {false, [](Module&, Value x) { return x - Mean(x, {0}, true); }},
      {false, [](Module&, Value x) { return Softmax(x, 0); }},
      {false, [](Module&, Value x) { return Reverse(x, 0); }},
      {false, [](Module&, Value x) { return Scan(ReduceFn::kSum, x, 0); }},
      {false, [](Module&, Value x) { return x / Cast(SizeOf(x, 0), x.dtype()); }},
      {false,
       [](Module&, Value x) {
         return Sum(x, {2}) * Sum(x, {1, 2});
       }},
      {false,
       [](Module&, Value x) {
         return Reshape(Transpose(x, {1, 0, 2}), ShapeOf(x));
       }},
      {false, [](Module&, Value x) { return Slice(x, 1, 0, SizeOf(x, 0)); }},
      {false, [](Module&, Value x) { return Gather(x, ArgMax(Sum(x, {1}), 1)); }},
  };
  int number = 0;
  for (const auto& [independent, build] : examples) {
    SCOPED_TRACE(number++);
    EXPECT_EQ(TwinsOf(build).engine().entry(0).rows_independent, independent);
  }
}

}  // namespace
}  // namespace vivace
