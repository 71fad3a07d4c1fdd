// Every kernel and fusion against the reference loops, on infinities, NaN and huge values.

#include <limits>
#include <random>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/math/binary.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"
#include "ops/media/resize.h"
#include "ops/nn/convolution.h"
#include "ops/nn/normalize.h"
#include "ops/nn/pooling.h"
#include "ops/nn/recurrent.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace vivace {
namespace {

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Runs random inputs in which one element is an extreme. A square of `huge` may be taken, in float.
void Check(const Shape& shape, const std::function<Value(Module&, Value)>& build,
           float huge = 3e38f) {
  Twins twins([&](Module& m) { return Values{build(m, Input(DType::kFloat32, ToDims(shape)))}; });
  SCOPED_TRACE(twins.Steps() + " on " + ToString(shape));
  std::mt19937 random(1);
  for (const float extreme : {kInf, -kInf, kNan, huge, -huge}) {
    for (const int64_t place :
         {int64_t{0}, static_cast<int64_t>(random() >> 1), ElementCount(shape) - 1}) {
      SCOPED_TRACE(extreme);
      const Tensor x = Random(shape);
      x.data<float>()[place % x.size()] = extreme;
      twins.Run({x});
    }
  }
}

Value Relu6(Value x) { return Activate(x, Activation::Clamp(0, 6)); }

TEST(Extremes, AnInfinityThroughWinogradIsClampedAsKerasClampsIt) {
  Twins twins([](Module&) {
    const Value ones = Fill(Ints({3, 3, 16, 16}), 1, DType::kFloat32);
    return Values{Relu6(Convolve(Input(DType::kFloat32, Dims{1, 16, 16, 16}), ones, {}))};
  });
  const Tensor x = Tensor::Uninitialized(DType::kFloat32, {1, 16, 16, 16});
  std::ranges::fill(x.values<float>(), 1);
  x.data<float>()[(5 * 16 + 6) * 16] = kInf;
  const Tensor y = twins.Run({x})[0];
  EXPECT_EQ(std::ranges::count(y.values<float>(), 6), y.size());
}

TEST(Extremes, Convolutions) {
  struct Layer {
    Shape x;
    Shape filter;
    Window window;
  };
  const Layer layers[] = {{{1, 7, 9, 17}, {3, 3, 17, 19}, {.same = true}},
                          {{1, 5, 20, 3}, {3, 3, 3, 9}, {.same = true}},
                          {{1, 5, 20, 7}, {3, 3, 7, 1}, {.same = true}},
                          {{1, 6, 6, 5}, {3, 3, 5, 70}, {.strides = {2, 2}}},
                          {{1, 4, 4, 5}, {1, 1, 5, 7}},
                          {{1, 9, 9, 5}, {3, 3, 1, 5}, {.same = true}},
                          {{1, 9, 9, 5}, {7, 7, 1, 5}, {.same = true}},
                          {{1, 9, 9, 6}, {3, 3, 2, 6}, {.dilations = {2, 2}}},
                          {{2, 11, 5}, {4, 5, 3}}};
  for (const Layer& layer : layers) {
    for (const auto finish : {Relu6, Tanh, Neg}) {
      Check(layer.x, [&](Module& m, Value x) {
        return finish(Convolve(x, RandomWeight(m, layer.filter), layer.window) * 0.5 + 1);
      });
    }
  }
  Check({1, 4, 5, 3}, [](Module& m, Value x) {
    return Relu6(ConvolveTransposed(x, RandomWeight(m, {3, 3, 5, 3}), Ints({8, 10}),
                                    {.strides = {2, 2}, .same = true}));
  });
  Check({1, 30, 30, 5}, [](Module& m, Value x) {
    x = Relu6(Convolve(x, RandomWeight(m, {1, 1, 5, 21}), {}));
    x = ConvolveDepthwise(x, RandomWeight(m, {3, 3, 21, 1}), {.same = true});
    return Convolve(x, RandomWeight(m, {1, 1, 21, 3}), {});
  });
}

TEST(Extremes, PoolsAndResizes) {
  Check({1, 6, 7, 5}, [](Module&, Value x) { return MaxPool(x, {3, 3}, {.same = true}); });
  Check({1, 6, 7, 5}, [](Module&, Value x) { return AveragePool(x, {3, 3}, {.same = true}); });
  Check({1, 6, 7, 5}, [](Module&, Value x) {
    return MaxPool(Pad(Relu(x), Ints({0, 1, 1, 0}), Ints({0, 1, 1, 0})), {3, 3}, {});
  });
  Check({1, 4, 5, 3}, [](Module&, Value x) { return Resize(x, Ints({8, 7}), {}); });
}

TEST(Extremes, Products) {
  for (const int64_t rows : {1, 2, 7}) {
    for (const Shape& weights : {Shape{5, 3}, {37, 1}, {37, 21}}) {
      Check({rows, weights[0]},
            [&](Module& m, Value x) { return Relu6(MatMul(x, RandomWeight(m, weights))); });
    }
    Check({2, rows, 19}, [&](Module& m, Value x) {
      return MatMul(x, RandomWeight(m, {2, 19, 5}));
    });
  }
}

TEST(Extremes, ActivationsAndFunctions) {
  for (int kind = Activation::kRelu; kind <= Activation::kExp; ++kind) {
    SCOPED_TRACE(kind);
    Check({21}, [&](Module&, Value x) {
      return Activate(x, {static_cast<Activation::Kind>(kind), 0.2, 0.5});
    });
  }
  for (int fn = 0; fn <= static_cast<int>(UnaryFn::kLgamma); ++fn) {
    SCOPED_TRACE(fn);
    Check({21}, [&](Module&, Value x) { return Unary(static_cast<UnaryFn>(fn), x); });
  }
  for (int fn = 0; fn <= static_cast<int>(BinaryFn::kAtan2); ++fn) {
    SCOPED_TRACE(fn);
    Check({3, 7}, [&](Module& m, Value x) {
      return Binary(static_cast<BinaryFn>(fn), x, RandomWeight(m, {7}));
    });
  }
  Check({3, 7}, [](Module& m, Value x) { return Relu(x) - RandomWeight(m, {7}) * Relu(Neg(x)); });
  Check({21}, [](Module&, Value x) { return x * (Relu6(x + 3) / 6); });
  Check({21}, [](Module&, Value x) { return x * Sigmoid(x); });
  Check({21}, [](Module&, Value x) { return x * 0.5 * (1 + Unary(UnaryFn::kErf, x * M_SQRT1_2)); });
  Check({21}, [](Module&, Value x) { return Select(Less(x, x * x), Maximum(x, -1 * x), 1 / x); });
}

TEST(Extremes, ReductionsAndNormalizations) {
  for (const Shape& shape : {Shape{3, 2, 4}, {2, 3, 70}}) {
    for (const int axis : {1, 2}) {
      for (const ReduceFn fn : {ReduceFn::kSum, ReduceFn::kMean, ReduceFn::kMin, ReduceFn::kMax}) {
        Check(shape, [&](Module&, Value x) { return Reduce(fn, x, {axis}); });
      }
      Check(shape, [&](Module&, Value x) { return ArgMax(x, axis); });
      Check(shape, [&](Module&, Value x) { return ArgMin(x, axis); });
      Check(shape, [&](Module&, Value x) { return Softmax(x, axis); });
      Check(shape, [&](Module&, Value x) { return LogSoftmax(x, axis); });
      Check(
          shape, [&](Module&, Value x) { return Standardize(x, {axis}, 1e-3); }, 1e18f);
    }
    Check(
        shape, [&](Module&, Value x) { return x * Rsqrt(Mean(x * x, {2}, true) + 1e-6); }, 1e18f);
  }
}

TEST(Extremes, Attention) {
  for (const int64_t queries : {1, 20}) {
    const Shape shapes[] = {{2, queries, 5}, {2, 150, 5}, {2, 150, 3}, {2, 1, 150}};
    for (int varied = 0; varied < 4; ++varied) {
      SCOPED_TRACE(varied);
      Check(
          shapes[varied],
          [&](Module& m, Value x) {
            Values all;
            for (const Shape& shape : shapes) {
              all.push_back(&shape == shapes + varied
                                ? x
                                : RandomWeight(m, shape) +
                                      Mean(Tanh(Cast(Equal(x, x), x.dtype())), {0, 1, 2}));
            }
            // The last keys are masked, and what they hold still reaches the result as a NaN.
            const Value mask = Pad(Fill(Ints({100}), 0, x.dtype()), Ints({0}), Ints({50}),
                                   PadMode::kConstant, Scalar(-1e9, x.dtype()));
            return MatMul(Softmax(MatMul(all[0], all[1], {.b = true}) + all[3] + mask), all[2]);
          },
          1e37f);
    }
  }
}

TEST(Extremes, RecurrentLayers) {
  for (const Cell::Kind kind : {Cell::kLstm, Cell::kGru, Cell::kGruResetAfter, Cell::kSimple}) {
    for (const Shape& sizes : {Shape{1, 5}, {1, 16}, {1, 70}, {3, 5}, {40, 5}}) {
      SCOPED_TRACE(ToString(sizes) + " of kind " + std::to_string(kind));
      const Cell cell = {kind};
      const int64_t columns = cell.gates() * sizes[1];
      Check({sizes[0], 4, 3}, [&](Module& m, Value x) {
        return Recurrent(cell, x,
                         {.kernel = RandomWeight(m, {3, columns}),
                          .recurrent_kernel = RandomWeight(m, {sizes[1], columns}) * 0.2})
            .sequence;
      });
    }
  }
}

}  // namespace
}  // namespace vivace
