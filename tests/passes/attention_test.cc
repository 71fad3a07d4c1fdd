#include "ops/array/layout.h"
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

TEST(AttentionPass, LeavesHeadsThatShareTheirKeys) {
  Twins twins = AttentionOver({2, 4, 3, 7}, {2, 5, 1, 19});
  EXPECT_EQ(twins.Steps().find("Attention"), std::string::npos);
  twins.Run({Random({2, 4, 3, 7}), Random({2, 5, 1, 19}, 1)});
}

}  // namespace
}  // namespace vivace
