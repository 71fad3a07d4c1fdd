#include "kernels/elementwise/reduction.h"

#include "kernels/harness.h"

namespace vivace {
namespace {

using ReductionTest = KernelTest;
ON_EVERY_ISA(ReductionTest);

constexpr int64_t kLengths[] = {0, 1, 2, 4, 7, 8, 15, 16, 17, 64, 77, 4001};
constexpr int64_t kRows = 6;

TEST_P(ReductionTest, SoftmaxMatchesTheDefinition) {
  for (int64_t columns : kLengths) {
    for (bool logarithm : {false, true}) {
      const Floats x = Random(kRows * columns, 8);
      for (int64_t i = 0; i < columns; ++i) x[i] -= 500;
      if (columns > 0) {
        x[2 * columns - 1] = kNan;
        x[2 * columns] = -kInf;
        x[3 * columns] = kInf;
      }
      Doubles expected;
      for (const float* row = x.begin(); row != x.end(); row += columns) {
        const double largest = *std::max_element(row, row + columns);
        double sum = 0;
        for (int64_t i = 0; i < columns; ++i) sum += std::exp(row[i] - largest);
        for (int64_t i = 0; i < columns; ++i) {
          const double log = row[i] - largest - std::log(sum);
          expected.push_back(logarithm ? log : std::exp(log));
        }
      }
      SoftmaxKernel(logarithm, isa()).Run(x.data(), kRows, columns, x.data(), 2);
      EXPECT_TRUE(Near(x, expected, 2e-6, logarithm ? 1 : 0)) << columns << " columns";
    }
  }
}

TEST_P(ReductionTest, LayerNormMatchesTheDefinition) {
  for (int64_t columns : kLengths) {
    for (int parts = 0; parts < 8; ++parts) {
      const Floats x = Random(kRows * columns, 3), scale = Random(columns),
                   offset = Random(columns);
      if (columns > 0) x[columns] = kNan;
      Doubles expected;
      for (const float* row = x.begin(); row != x.end(); row += columns) {
        double mean = 0, variance = 0;
        for (int64_t i = 0; i < columns; ++i) mean += parts & 4 ? 0 : double{row[i]} / columns;
        for (int64_t i = 0; i < columns; ++i) variance += std::pow(row[i] - mean, 2) / columns;
        for (int64_t i = 0; i < columns; ++i) {
          expected.push_back((row[i] - mean) / std::sqrt(variance + 0.125) *
                                 (parts & 1 ? scale[i] : 1) +
                             (parts & 2 ? offset[i] : 0));
        }
      }
      LayerNormKernel(0.125, !(parts & 4), isa())
          .Run(x.data(), kRows, columns, parts & 1 ? scale.data() : nullptr,
               parts & 2 ? offset.data() : nullptr, x.data(), 2);
      EXPECT_TRUE(Near(x, expected, 1e-6)) << columns << " columns";
    }
  }
}

double Reduced(Reduction op, const float* x, int64_t count, int64_t stride) {
  double sum = 0, largest = -kInf;
  for (int64_t i = 0; i < count; ++i) {
    sum += x[i * stride];
    largest = std::max<double>(largest, x[i * stride]);
  }
  if (op == Reduction::kMax && !std::isnan(sum)) return largest;
  return op == Reduction::kMean ? sum / count : sum;
}

TEST_P(ReductionTest, ReducesTheLastOrAMiddleAxis) {
  for (Reduction op : {Reduction::kSum, Reduction::kMean, Reduction::kMax}) {
    for (int64_t count : {0, 1, 5, 16, 83}) {
      for (int64_t inner : {0, 1, 3, 16, 85}) {
        const Floats x = Random(kRows * count * inner), y(kRows * inner);
        for (float& value : x) value -= 2;  // So that a padding of zeros would be the maximum.
        if (x.size() > 0) x[0] = x[x.size() / 2 + count * inner / 3] = x[x.size() - 1] = kNan;
        Doubles expected;
        for (int64_t i = 0; i < y.size(); ++i) {
          expected.push_back(Reduced(op, &x[i / inner * count * inner + i % inner], count, inner));
        }
        ReduceKernel(op, isa()).Run(x.data(), kRows, count, inner, y.data(), 2);
        EXPECT_TRUE(Near(y, expected, 1e-6)) << count << " x " << inner;
      }
    }
  }
}

}  // namespace
}  // namespace vivace
