#include "ops/quantized/quantize.h"

#include <cmath>

#include "base/convert.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace vivace {
namespace {

TEST(Quantize, RoundsTiesToEvenAndSaturates) {
  const Tensor integers = ComputeOne([] {
    const Value x = Literal(Tensor::Of<float>({6}, {0.25F, 0.75F, -1, 100, -INFINITY, NAN}));
    return Quantize(x, DType::kInt8, {{0.5F}, {3}});
  });
  EXPECT_THAT(ToInts(integers), testing::ElementsAre(3, 5, 1, 127, -128, 3));
}

TEST(Dequantize, HasAScaleForEachChannelAndIsNotFolded) {
  const Tensor reals = ComputeOne([] {
    const Value x = Literal(Tensor::Of<uint8_t>({2, 2}, {10, 10, 0, 255}));
    const Value y = Dequantize(x, {{0.5F, 2}, {0, 5}, -1});
    EXPECT_TRUE(y.is_constant() && y.node().As<DequantizeOp>() != nullptr);
    return y;
  });
  ExpectClose(reals, Tensor::Of<float>({2, 2}, {5, 10, 0, 500}), 0);
}

TEST(Quantize, RefusesParametersThatDoNotFit) {
  const std::vector<Quantization> wrong = {
      {{0}, {0}}, {{NAN}, {0}}, {{1}, {}}, {{1, 1}, {0, 0}}, {{1, 1, 1}, {0, 0, 0}, 1}};
  for (const Quantization& quantization : wrong) {
    const auto build = [&] { return Quantize(Literal(Random({3})), DType::kInt8, quantization); };
    EXPECT_THROW(ComputeOne(build), InputError);
  }
}

}  // namespace
}  // namespace vivace
