#include <limits>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/math/binary.h"
#include "ops/math/matmul.h"
#include "ops/nn/normalize.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace vivace {
namespace {

Value SwapHeads(Value x) { return Transpose(x, {0, 2, 1, 3}); }

// The first input's rows are the queries, and the second's are both keys and values.
Twins AttentionOver(const Dims& queries, const Dims& memory) {
  return Twins([=](Module&) {
    const Value q = Input(DType::kFloat32, queries);
    const Value kv = Input(DType::kFloat32, memory);
    const Value scores = MatMul(SwapHeads(q), SwapHeads(Slice(kv, 3, 0, 7)), {.b = true});
    return Values{SwapHeads(MatMul(Softmax(scores), SwapHeads(kv)))};
  });
}

TEST(AttentionPass, FusesProductsSoftmaxAndTransposes) {
  Twins twins = AttentionOver({2, Dim(), 3, 7}, {2, Dim(), 3, 19});
  EXPECT_EQ(twins.Steps(), "Slice Attention");
  for (const int64_t queries : {0, 1, 50}) {
    for (const int64_t keys : {0, 1, 5, 67}) {
      twins.Run({Random({2, queries, 3, 7}), Random({2, keys, 3, 19}, 1)});
    }
  }
}

TEST(AttentionPass, TakesInScalesAndMasks) {
  using Weigh = Value (*)(Value scores, Value bias, Value mask);
  constexpr Weigh kWays[] = {
      [](Value scores, Value bias, Value) { return Softmax(scores / 3 + bias); },
      [](Value scores, Value, Value mask) {
        return Softmax(Select(mask, scores * 0.5, Scalar(-1e30, scores.dtype())));
      },
      [](Value scores, Value bias, Value mask) {
        return Select(mask, Softmax(scores + bias), Scalar(0, scores.dtype()));
      }};
  for (const Weigh weigh : kWays) {
    for (const Shape& shape : {Shape{2, 1, 1, 21}, {2, 1, 50, 21}, {3, 50, 1}, {21}, {}}) {
      Twins twins([&](Module&) {
        const Value q = SwapHeads(Input(DType::kFloat32, Dims{2, 50, 3, 7}));
        const Value kv = SwapHeads(Input(DType::kFloat32, Dims{2, 21, 3, 7}));
        const Value bias = Literal(Random(shape, 2));
        const Value mask = Greater(bias, Scalar(-0.3, bias.dtype()));
        return Values{SwapHeads(MatMul(weigh(MatMul(q, kv, {.b = true}), bias, mask), kv))};
      });
      EXPECT_EQ(twins.Steps(), "Attention");
      twins.Run({Random({2, 50, 3, 7}), Random({2, 21, 3, 7}, 1)});
    }
  }
}

TEST(AttentionPass, OneHeadOfKeysServesAll) {
  Twins twins = AttentionOver({2, 4, 3, 7}, {2, 5, 1, 19});
  EXPECT_EQ(twins.Steps(), "Slice Attention");
  twins.Run({Random({2, 4, 3, 7}), Random({2, 5, 1, 19}, 1)});
}

TEST(AttentionPass, GroupedHeadsAreNotRepeated) {
  Twins twins([](Module&) {
    const Value q = SwapHeads(Input(DType::kFloat32, Dims{2, Dim(), 6, 7}));
    const Value kv = SwapHeads(Repeat(Input(DType::kFloat32, Dims{2, Dim(), 2, 7}), 2, 3));
    return Values{SwapHeads(MatMul(Softmax(MatMul(q * 0.5, kv, {.b = true})), kv))};
  });
  EXPECT_EQ(twins.Steps(), "Attention");
  for (const int64_t queries : {1, 20})
    twins.Run({Random({2, queries, 6, 7}), Random({2, 9, 2, 7}, 1)});
}

TEST(AttentionPass, HeadsMayBeFoldedIntoTheBatch) {
  Twins twins([](Module&) {
    const Value x = Input(DType::kFloat32, Dims{Dim(), Dim(), 3, 7});
    const Value flat = Reshape(SwapHeads(x), {SizeOf(x, 0) * 3, -1, 7});
    const Value mask = Input(DType::kFloat32, Dims{Dim(), 1, 1, Dim()});
    const Value length = SizeOf(x, 1);
    const Value scores =
        Reshape(MatMul(flat, Transpose(flat, {0, 2, 1})), {SizeOf(x, 0), 3, length, length}) + mask;
    const Value mixed = MatMul(Softmax(Reshape(scores, {SizeOf(x, 0) * 3, length, length})), flat);
    return Values{SwapHeads(Reshape(mixed, {SizeOf(x, 0), 3, SizeOf(x, 1), 7}))};
  });
  EXPECT_EQ(twins.Steps(), "BroadcastTo Attention");
  for (const int64_t rows : {1, 2}) twins.Run({Random({2, 11, 3, 7}), Random({rows, 1, 1, 11})});
  EXPECT_THROW(twins.Run({Random({1, 11, 3, 7}), Random({2, 1, 1, 11})}), InputError);
}

TEST(AttentionPass, SizesThatAreUnknownAtLoadMayBroadcastOrNotFit) {
  Twins twins([](Module&) {
    const auto input = [] { return Input(DType::kFloat32, Dims{Dim(), Dim(), Dim()}); };
    const Value q = input();
    const Value k = input();
    const Value mask = input();
    return Values{MatMul(Softmax(MatMul(q, k) - mask), input())};
  });
  EXPECT_EQ(twins.Steps(), "Unary Attention");
  for (int ones = 0; ones < 64; ++ones) {
    const auto size = [&](int bit, int64_t full) { return ones >> bit & 1 ? 1 : full; };
    twins.Run({Random({size(0, 2), size(1, 20), size(5, 5)}),
               Random({size(2, 2), size(5, 5), size(3, 9)}, 1), Random({size(4, 2), 20, 9}, 2),
               Random({size(1, 2), 9, size(0, 4)}, 3)});
  }
  EXPECT_THROW(
      twins.Run({Random({2, 3, 5}), Random({2, 5, 9}), Random({2, 3, 9}), Random({2, 8, 4})}),
      InputError);
}

TEST(AttentionPass, AQueryWithEveryKeyMaskedGetsWhatTheSoftmaxGives) {
  for (const double fill : {-1e9, -std::numeric_limits<double>::infinity()}) {
    Twins twins([&](Module&) {
      const Value x = Input(DType::kFloat32, Dims{1, Dim(), 4});
      const Value hidden = Greater(Slice(x, 2, 0, 1), Scalar(0, x.dtype()));
      const Value scores = Select(hidden, Scalar(fill, x.dtype()), MatMul(x, x, {.b = true}));
      const Value again = Select(hidden, Scalar(fill, x.dtype()), MatMul(x, x * 2, {.b = true}));
      return Values{MatMul(Softmax(scores), x),
                    MatMul(Select(hidden, Scalar(0, x.dtype()), Softmax(again)), x)};
    });
    EXPECT_EQ(twins.Steps().find("Softmax"), std::string::npos);
    for (const int64_t length : {2, 150}) twins.Run({Random({1, length, 4})});
  }
}

}  // namespace
}  // namespace vivace
