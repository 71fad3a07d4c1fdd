// One block of a network, spelled in many ways at random, must always become the same steps.

#include <cmath>
#include <numbers>
#include <random>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/math/binary.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"
#include "ops/nn/normalize.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace vivace {
namespace {

class Speller {
 public:
  Speller(Module& module, int seed) : module_(module), random_(seed) {}

  int OneOf(int count) { return static_cast<int>(random_() % count); }
  Value Weights(const Shape& shape) { return RandomWeight(module_, shape); }
  static Value Number(double number) { return Scalar(number, DType::kFloat32); }

  Value Plus(Value a, Value b) { return OneOf(2) ? a + b : b + a; }
  Value Minus(Value a, Value b) { return OneOf(3) ? a - b : Plus(a, Neg(b)); }
  Value Times(Value a, Value b) { return OneOf(2) ? a * b : b * a; }
  Value Times(Value a, double b) { return OneOf(2) ? a / (1 / b) : Times(a, Number(b)); }
  Value Times(Value a, Value b, double c) {
    const int way = OneOf(3);
    return way == 0   ? Times(Times(a, b), c)
           : way == 1 ? Times(Times(a, c), b)
                      : Times(a, Times(b, c));
  }
  Value Squared(Value x) { return OneOf(2) ? x * x : Pow(x, Number(2)); }
  Value Average(Value x, const Shape& axes) {
    if (axes.size() == 1 && OneOf(4) == 0)
      return Sum(x, axes, true) / static_cast<double>(x.size(-1));
    return axes.size() > 1 || OneOf(2) ? Mean(x, axes, true)
                                       : ExpandDims(Mean(x, axes), static_cast<int>(axes[0]));
  }

  Value Dense(Value x, int64_t outputs) {
    const Value weights = Weights({x.size(-1), outputs}) / 4;
    const int way = OneOf(3);
    Value y = way == 0   ? MatMul(x, weights)
              : way == 1 ? Einsum("abc,cd->abd", {x, weights})
                         : MatMul(Reshape(x, {SizeOf(x, 0) * SizeOf(x, 1), x.size(-1)}), weights);
    if (way == 2) y = Reshape(y, {SizeOf(x, 0), SizeOf(x, 1), outputs});
    return Plus(y, Weights({outputs}));
  }

  Value Norm(Value x, const Shape& axes, const Shape& channels) {
    const Value scale = Weights(channels);
    const Value offset = Weights(channels);
    const Value mean = Average(x, axes);
    Value variance = Average(Squared(OneOf(2) ? Minus(x, mean) : mean - x), axes);
    if (OneOf(3) == 0) variance = Minus(Average(Squared(x), axes), Squared(mean));
    if (OneOf(4) == 0) {
      const Value centred = x - mean;
      variance =
          Maximum(Average(Squared(centred), axes) - Squared(Average(centred, axes)), Number(0));
    }
    const Value shifted = Plus(variance, Number(1e-3));
    const Value inverse = OneOf(2) ? Rsqrt(shifted) : 1 / Sqrt(shifted);
    const Value factor = Times(inverse, scale);
    switch (OneOf(4)) {
      case 0:
        return Plus(Times(Minus(x, mean) / Sqrt(shifted), scale), offset);
      case 1:
        return Plus(Times(Minus(x, mean), factor), offset);
      case 2:
        return Plus(Times(x, factor), offset - Times(mean, factor));
      default:
        return Plus(Times(x, factor), Plus(Times(Neg(mean), factor), offset));
    }
  }

  Value RmsNorm(Value x) {
    const Value shifted = Plus(Average(Squared(x), {-1}), Number(1e-6));
    return Times(OneOf(2) ? x / Sqrt(shifted) : Times(x, Rsqrt(shifted)), Weights({x.size(-1)}));
  }

  Value Gelu(Value x) {
    const double slope = std::sqrt(2 / std::numbers::pi);
    const double root_half = std::sqrt(0.5);
    const int way = OneOf(4);
    if (way == 0) return Times(x, Unary(UnaryFn::kErfc, Times(Neg(x), root_half)), 0.5);
    const Value odd = way == 1   ? Unary(UnaryFn::kErf, Times(x, root_half))
                      : way == 2 ? Tanh(Times(Plus(x, Times(Pow(x, Number(3)), 0.044715)), slope))
                                 : Tanh(Times(x, Plus(Times(x, x, 0.044715), Number(1)), slope));
    return OneOf(3) ? Times(x, Plus(odd, Number(1)), 0.5)
                    : Times(x, Plus(Times(odd, 0.5), Number(0.5)));
  }

  // `kept` is [batch, length], and true for the tokens that count.
  Value Attention(Value x, Value kept) {
    const auto heads = [&] {
      const Value y = Dense(x, 24);
      return Reshape(y, {SizeOf(y, 0), OneOf(2) ? Size(SizeOf(y, 1)) : Size(-1), 3, 8});
    };
    Value q = heads();
    const Value k = heads();
    const Value v = heads();
    const auto swap = [](Value y) { return Transpose(y, {0, 2, 1, 3}); };
    const bool scales_queries = OneOf(2);
    if (scales_queries) q = Times(q, 0.35);
    const int way = OneOf(4);
    Value scores = way == 0   ? MatMul(swap(q), swap(k), {.b = true})
                   : way == 1 ? MatMul(swap(q), Transpose(k, {0, 2, 3, 1}))
                   : way == 2 ? Transpose(MatMul(swap(k), swap(q), {.b = true}), {0, 1, 3, 2})
                              : Einsum("aecd,abcd->acbe", {k, q});
    if (!scales_queries) scores = Times(scores, 0.35);
    const Value mask = ExpandDims(ExpandDims(kept, 1), 1);
    scores = Select(mask, scores, Number(OneOf(2) ? -1e9 : -1e30));
    const Value weights = Softmax(OneOf(2) ? scores : Plus(scores, Number(1e-9)));
    const Value mixed =
        OneOf(2) ? swap(MatMul(weights, swap(v))) : Einsum("acbe,aecd->abcd", {weights, v});
    return Dense(Reshape(mixed, {SizeOf(mixed, 0), SizeOf(mixed, 1), 24}), 24);
  }

 private:
  Module& module_;
  std::mt19937 random_;
};

constexpr int kSeeds = 60;

TEST(Respelling, AnEncoderBlock) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Twins twins([&](Module& module) {
      Speller s(module, seed);
      const Value x = Input(DType::kFloat32, Dims{Dim(), Dim(), 24});
      const Value kept = Greater(Sum(x, {-1}), Speller::Number(-1));
      const Value y = s.Norm(s.Plus(s.Attention(x, kept), x), {-1}, {24});
      return Values{s.RmsNorm(s.Plus(s.Dense(s.Gelu(s.Dense(y, 40)), 24), y))};
    });
    std::string steps = twins.Steps();
    // Where the mask is worked out makes no difference.
    steps.erase(steps.find("Reduce Binary "), 14);
    EXPECT_EQ(steps, "Dense Dense Dense Attention Dense LayerNorm Dense Dense LayerNorm");
    twins.Run({Random({2, 9, 24}, seed)});
  }
}

TEST(Respelling, GroupAndInstanceNorms) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Twins twins([&](Module& module) {
      Speller s(module, seed);
      const Value x = Input(DType::kFloat32, Dims{Dim(), Dim(), 5, 12});
      const Value groups = Reshape(x, {SizeOf(x, 0), SizeOf(x, 1), 5, 3, 4});
      const Value y = seed % 2 ? s.Norm(x, {1, 2}, {12})
                               : Reshape(s.Norm(groups, {1, 2, 4}, {1, 1, 1, 3, 4}), ShapeOf(x));
      return Values{s.Times(y, Sigmoid(y))};
    });
    EXPECT_EQ(twins.Steps(), "GroupNorm");
    twins.Run({Random({2, 7, 5, 12}, seed)});
    twins.Run({Random({0, 7, 5, 12}, seed)});
  }
}

TEST(Respelling, WhatOnlyLooksAlikeIsComputedAsWritten) {
  using Formula = Value (*)(Value x);
  constexpr Formula kFormulas[] = {
      [](Value x) { return 0.5 * x * (1 + Unary(UnaryFn::kErf, x * 0.7)); },
      [](Value x) { return 0.5 * x * (1 - Unary(UnaryFn::kErf, x / std::numbers::sqrt2)); },
      [](Value x) { return 0.5 / x * (1 + Unary(UnaryFn::kErf, x / std::numbers::sqrt2)); },
      [](Value x) { return x * Sigmoid(x * 1.702); },
      [](Value x) { return x * Sqrt(Mean(x * x, {-1}, true) + 1e-3); },
      [](Value x) { return x * Rsqrt(Mean(x * x, {-1}) + 1e-3); },
      [](Value x) { return x * Rsqrt(Sum(x * x, {-1}, true) + 1e-3); },
      [](Value x) {
        const Value centred = x - Mean(x, {0}, true);
        return centred * Rsqrt(Mean(centred * centred, {1}, true) + 1e-3);
      },
      [](Value x) {
        const Value mean = Mean(x, {-1}, true);
        return (mean - x) * Rsqrt(Mean(Square(x - mean), {-1}, true) + 1e-3);
      },
  };
  for (const Formula formula : kFormulas) {
    Twins([&](Module&) {
      return Values{formula(Input(DType::kFloat32, Dims{6, 6}))};
    }).Run({Random({6, 6})});
  }
}

}  // namespace
}  // namespace vivace
