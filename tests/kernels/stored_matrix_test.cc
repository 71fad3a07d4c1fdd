#include "base/fail.h"
#include "base/half.h"
#include "kernels/harness.h"
#include "kernels/matmul/float_matrix.h"
#include "kernels/matmul/half_matrix.h"
#include "kernels/matmul/packed_matrix.h"
#include "kernels/quantized/dynamic.h"
#include "kernels/quantized/narrow_table.h"

namespace vivace {
namespace {

using enum Precision;
constexpr Precision kPrecisions[] = {kFloat32, kFloat16, kBFloat16, kInt8, kInt4};

// The most that a weight moves, as a share of the largest in its column. In 4 bits, one side of a
// block ends a step early, and its multiplier is rounded down.
double Rounding(Precision precision) {
  constexpr double kShares[] = {0, 0x1p-11, 0x1p-8, 0.51 / 127, 1.0 / 8 + 1.0 / 63};
  return kShares[static_cast<int>(precision)];
}

class StoredMatrixTest : public KernelTest {
 protected:
  std::unique_ptr<StoredMatrix> Store(MatrixView view, int64_t depth, int64_t columns,
                                      Precision precision) {
    if (precision >= kInt8)
      return std::make_unique<DynamicGemm>(view, depth, columns, precision, 2, isa());
    if (precision != kFloat32)
      return std::make_unique<HalfMatrix>(view, depth, columns, precision, 2, isa());
    return std::make_unique<FloatMatrix>(
        view, depth, columns, 2, [](std::span<const float>) {}, isa());
  }

  // Rows that every way of rounding them leaves as they are: 151 divides 32767.
  Floats Rows(int64_t rows, int64_t depth) {
    Floats x(rows * depth);
    for (int64_t i = 0; i < x.size(); ++i) {
      x[i] = static_cast<float>(i % depth == 0   ? 151
                                : i % depth == 1 ? -104
                                                 : RandomBelow(256) - 104) /
             151;
    }
    return x;
  }

  void CheckProducts(const StoredMatrix& matrix, const Floats& weights, int64_t depth, int64_t rows,
                     double tolerance) {
    const int64_t columns = weights.size() / depth;
    const Floats x = Rows(rows, depth);
    const Floats bias = Random(columns);
    const Floats residual = Random(rows * columns);
    const Activation activation = {rows % 2 == 0 ? Activation::kRelu : Activation::kTanh};
    const bool adds = RandomBelow(2) == 0;
    Doubles expected;
    for (int64_t i = 0; i < rows * columns; ++i) {
      double sum = adds ? bias[i % columns] + residual[i] : 0;
      for (int64_t k = 0; k < depth; ++k)
        sum += double{x[i / columns * depth + k]} * weights[k * columns + i % columns];
      expected.push_back(activation(sum));
    }
    const Buffer padded = PaddedCopy(adds ? bias.data() : nullptr, columns);
    const auto run = [&](int threads) {
      Floats y(rows * columns);
      matrix.Multiply({rows, x.data(), padded.as<float>(), adds ? residual.data() : nullptr,
                       y.data(), Epilogue(activation, isa())},
                      Guarded<std::byte>(matrix.ScratchBytes(threads)).data(), threads);
      return y;
    };
    const Floats y = run(1);
    EXPECT_TRUE(Near(y, expected, tolerance)) << rows << " rows";
    EXPECT_TRUE(SameBits(y, run(3)));
  }
};
ON_EVERY_ISA(StoredMatrixTest);

TEST_P(StoredMatrixTest, MultipliesByWhatItUnpacksTo) {
  for (const Precision precision : kPrecisions) {
    for (const auto& [depth, columns] :
         {std::pair{2, 2}, {33, 17}, {64, 64}, {70, 205}, {401, 37}}) {
      SCOPED_TRACE(fmt::format("{} x {} in {}", depth, columns, NameOf(precision)));
      const Floats weights = Random(depth * columns, 1 / std::sqrt(depth));
      const auto matrix = Store({weights.data(), columns, 1}, depth, columns, precision);
      const Floats held(weights.size());
      matrix->Unpack(held.data(), columns, 1);
      EXPECT_TRUE(Near(held, Doubles(weights.begin(), weights.end()),
                       Rounding(precision) / std::sqrt(depth)));
      // Sums of 4-bit weights times their multipliers leave the input fewer than 16 bits.
      const double tolerance = precision == kInt4 && depth > 128 ? 2e-4 : 3e-6;
      for (const int rows : {0, 1, 2, 3, 11, 31})
        CheckProducts(*matrix, held, depth, rows, tolerance);
      if (depth == 33) CheckProducts(*matrix, held, depth, 200, tolerance);
    }
  }
}

TEST_P(StoredMatrixTest, ARowOfBytesIsMultipliedExactly) {
  constexpr int64_t kDepth = 70;
  const std::vector<int8_t> weights(kDepth, 127);
  const float scale = 1;
  const DynamicGemm matrix(weights.data(), kDepth, 1, &scale, 1, isa());
  for (const int lowest : {-127, -100, 0, 3}) {
    const Floats x(kDepth);
    double sum = 0;
    for (int64_t i = 0; i < kDepth; ++i)
      sum += x[i] = static_cast<float>(lowest + RandomBelow(128 - lowest));
    const Floats y(1);
    matrix.Multiply({1, x.data(), nullptr, nullptr, y.data(), Epilogue({}, isa())},
                    Guarded<std::byte>(matrix.ScratchBytes(1)).data(), 1);
    EXPECT_EQ(y[0], sum * 127);
  }
}

TEST_P(StoredMatrixTest, PackingWhatWasUnpackedChangesNothingInEitherLayout) {
  constexpr int64_t kDepth = 150;
  constexpr int64_t kColumns = 71;
  const Floats weights = Random(kDepth * kColumns);
  for (int64_t i = 0; i < weights.size(); ++i)
    weights[i] = i % kColumns == 3 ? 0 : std::ldexp(weights[i], i / kColumns / 32 * -3);
  for (const Precision precision : kPrecisions) {
    const Floats once(weights.size());
    const Floats twice(weights.size());
    Store({weights.data(), kColumns, 1}, kDepth, kColumns, precision)
        ->Unpack(once.data(), 1, kDepth);
    Store({once.data(), 1, kDepth}, kDepth, kColumns, precision)->Unpack(twice.data(), 1, kDepth);
    EXPECT_TRUE(Near(twice, Doubles(once.begin(), once.end()), 0)) << NameOf(precision);
  }
}

TEST_P(StoredMatrixTest, EveryFloat16IsWidenedExactly) {
  const Floats weights(1 << 16);
  for (int i = 0; i < 1 << 16; ++i) weights[i] = ToFloat(Float16{static_cast<uint16_t>(i)});
  const auto matrix = Store({weights.data(), 1 << 16, 1}, 1, 1 << 16, kFloat16);
  const float one = 1;
  const Floats y(weights.size());
  matrix->Multiply({1, &one, nullptr, nullptr, y.data(), Epilogue({}, isa())}, nullptr, 1);
  EXPECT_TRUE(Near(y, Doubles(weights.begin(), weights.end()), 0));
}

TEST_P(StoredMatrixTest, AWeightThatIsNotFiniteSpoilsOnlyItsColumn) {
  for (const Precision precision : {kInt8, kInt4}) {
    const float weights[] = {kInf, 1, 1, 1};
    const Floats held(4);
    Store({weights, 2, 1}, 2, 2, precision)->Unpack(held.data(), 2, 1);
    EXPECT_TRUE(Near(held, {kNan, 1, kNan, 1}, 1e-3));
  }
}

TEST_P(StoredMatrixTest, ATableGivesItsRowsRounded) {
  const Floats table = Random(9 * 37);
  for (const Precision precision : {kFloat16, kBFloat16, kInt8}) {
    const NarrowTable narrow(table.data(), 9, 37, precision, 1, isa());
    const Floats rows(table.size());
    for (int row = 0; row < 9; ++row) narrow.ReadRow(row, rows.data() + row * 37);
    EXPECT_TRUE(Near(rows, Doubles(table.begin(), table.end()), Rounding(precision)));
  }
}

}  // namespace
}  // namespace vivace
