#include <fmt/core.h>

#include "kernels/harness.h"
#include "kernels/matmul/packed_matrix.h"
#include "kernels/quantized/bytes.h"
#include "kernels/quantized/dynamic.h"

namespace vivace {
namespace {

// To 256 steps that span each row and zero. The ends are moved onto steps, so that it stays so.
void RoundAsLiteRt(const Floats& x, int64_t depth) {
  for (float* row = x.begin(); row != x.end(); row += depth) {
    const auto [lowest, highest] = std::minmax_element(row, row + depth);
    const double low = std::min(*lowest, 0.0F);
    const double step = (std::max(*highest, 0.0F) - low) / 255;
    if (!std::isnormal(step)) continue;
    const double first = std::round(low / step);
    for (float* value = row; value != row + depth; ++value) {
      const double steps = value == highest && *value > 0 ? first + 255 : std::round(*value / step);
      *value = static_cast<float>(std::min(steps, first + 255) * step);
    }
  }
}

class DynamicGemmTest : public KernelTest {
 protected:
  void Check(const Floats& x, const Guarded<int8_t>& weights, int64_t depth,
             const Activation& activation, double tolerance) {
    const int64_t rows = x.size() / depth;
    const int64_t columns = weights.size() / depth;
    if (ByteLoopsFor<DynamicLoops>(isa()).quads.multiply != nullptr) RoundAsLiteRt(x, depth);
    SCOPED_TRACE(fmt::format("{} x {} x {}", rows, depth, columns));
    const Floats scales = Random(columns, 1.0 / 128 / std::sqrt(depth));
    const Floats bias = Random(columns);
    const Floats residual = Random(rows * columns);
    const bool adds = RandomBelow(2) == 0;
    Doubles expected;
    for (int64_t i = 0; i < rows * columns; ++i) {
      double sum = 0;
      for (int64_t k = 0; k < depth; ++k) {
        sum += double{x[i / columns * depth + k]} * weights[i % columns * depth + k];
      }
      sum = std::isfinite(sum) ? sum * scales[i % columns] : kNan;
      expected.push_back(activation(sum + (adds ? bias[i % columns] + residual[i] : 0)));
    }
    const DynamicGemm product(weights.data(), depth, columns, scales.data(), 2, isa());
    const Buffer padded = PaddedCopy(adds ? bias.data() : nullptr, columns);
    const auto run = [&](int threads) {
      Floats y(rows * columns);
      product.Multiply({rows, x.data(), padded.as<float>(), adds ? residual.data() : nullptr,
                        y.data(), Epilogue(activation, isa())},
                       Guarded<std::byte>(product.ScratchBytes(threads)).data(), threads);
      return y;
    };
    const Floats y = run(1);
    EXPECT_TRUE(Near(y, expected, tolerance));
    EXPECT_TRUE(SameBits(y, run(3)));
  }

  Guarded<int8_t> RandomWeights(int64_t count) {
    Guarded<int8_t> weights(count);
    for (int8_t& weight : weights) weight = static_cast<int8_t>(RandomBelow(256) - 128);
    return weights;
  }
};
ON_EVERY_ISA(DynamicGemmTest);

// Half a step of 16 bits is 1.5e-5 of the largest input.
constexpr double kRounding = 3e-5;

TEST_P(DynamicGemmTest, MatchesAPlainLoop) {
  for (const int rows : {0, 1, 2, 5, 6, 15}) {
    for (const int depth : {1, 2, 31, 32, 65}) {
      for (const int columns : {1, 8, 17, 64, 75}) {
        Check(Random(rows * depth), RandomWeights(columns * depth), depth, {Activation::kRelu},
              kRounding);
      }
    }
  }
  Check(Random(301 * 99), RandomWeights(170 * 99), 99, {Activation::kTanh}, kRounding);
  Check(Random(700), RandomWeights(555 * 700), 700, {}, kRounding);
}

TEST_P(DynamicGemmTest, WeightsThatFitFourBitsStaySo) {
  const Guarded<int8_t> weights = RandomWeights(70 * 45);
  for (int8_t& weight : weights) weight >>= 4;
  EXPECT_EQ(DynamicGemm(weights.data(), 70, 45, Random(45).data(), 1, isa()).name(), "int4 gemm");
  for (const int rows : {1, 9}) Check(Random(rows * 70), weights, 70, {}, kRounding);
}

TEST_P(DynamicGemmTest, TheDeepestSumsDoNotOverflow) {
  constexpr int64_t kDepth = DynamicGemm::kMostDepth;
  const Floats x(kDepth);
  const Guarded<int8_t> weights(2 * kDepth);
  std::ranges::fill(x, 3);
  std::ranges::fill(weights, -128);
  Check(x, weights, kDepth, {}, 1e-6);
}

TEST_P(DynamicGemmTest, EachRowHasItsOwnScale) {
  for (const float special : {kNan, kInf, 0.0F, 1e-42F, 1e30F}) {
    const Floats x = Random(3 * 20);
    std::fill_n(x.data() + 20, 20, special);
    Check(x, RandomWeights(9 * 20), 20, {}, kRounding);
  }
}

}  // namespace
}  // namespace vivace
