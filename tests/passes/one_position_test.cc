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

// The tokens after one layer, whose scores have a bias for each pair of positions.
Value Encoded(Module& module) {
  const Value x = Input(DType::kFloat32, Dims{Dim(), 7, 8});
  const auto dense = [&](Value y) { return MatMul(y, RandomWeight(module, {8, 8})); };
  const auto heads = [&] { return Transpose(Reshape(dense(x), {-1, 7, 2, 4}), {0, 2, 1, 3}); };
  const Value queries = heads();
  const Value scores = MatMul(queries, heads(), {.b = true}) + Input(DType::kFloat32, Dims{7, 7});
  const Value mixed = Transpose(MatMul(Softmax(scores), heads()), {0, 2, 1, 3});
  const Value y = Standardize(dense(Reshape(mixed, {-1, 7, 8})) + x, {-1}, 1e-3);
  return dense(y) + y;
}

TEST(OnePositionPass, APositionIsPickedBeforeTheLastLayer) {
  using Pick = Value (*)(Value);
  for (const Pick pick :
       {Pick{[](Value y) { return At(y, 1, 0); }}, Pick{[](Value y) { return At(y, -2, -1); }},
        Pick{[](Value y) { return Slice(y, 1, 2, 3); }}}) {
    Twins twins([&](Module& module) { return Values{pick(Encoded(module))}; });
    EXPECT_TRUE(twins.Steps().ends_with("Attention Dense LayerNorm Dense")) << twins.Steps();
    for (const int64_t rows : {0, 1, 3}) twins.Run({Random({rows, 7, 8}), Random({7, 7}, 1)});
  }
}

TEST(OnePositionPass, NotWhenAllAreNeededOrAFeatureIsPicked) {
  for (const bool all : {false, true}) {
    Twins twins([&](Module& module) {
      const Value y = Encoded(module);
      return all ? Values{At(y, 1, 0), y} : Values{At(y, 2, 0)};
    });
    EXPECT_TRUE(twins.Steps().starts_with("Dense Dense Dense Attention Dense LayerNorm Dense"));
    twins.Run({Random({2, 7, 8}), Random({7, 7}, 1)});
  }
}

}  // namespace
}  // namespace vivace
