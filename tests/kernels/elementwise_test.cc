#include "kernels/elementwise/elementwise.h"

#include <numeric>

#include "kernels/harness.h"

namespace vivace {
namespace {

using ElementwiseTest = KernelTest;
ON_EVERY_ISA(ElementwiseTest);

constexpr std::pair<int64_t, int64_t> kShapes[] = {{0, 3},  {3, 0}, {1, 1},  {19, 1},
                                                   {1, 37}, {5, 3}, {3, 16}, {35, 67}};
constexpr Activation kActivations[] = {{}, Activation::Clamp(-0.5, 0.25), {Activation::kTanh}};

double Apply(Arithmetic op, double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return kNan;
  const double results[] = {a + b, a - b, a * b, a / b, std::min(a, b), std::max(a, b)};
  return results[static_cast<int>(op)];
}

// Bit 0 of `varies` says whether an operand varies along a row, and bit 1 whether between rows.
struct Operand {
  Operand(int varies, int64_t rows, int64_t columns)
      : width(varies & 1 ? columns : 1),
        size(width * (varies & 2 ? rows : 1)),
        view{nullptr, varies & 2 ? width : 0, varies & 1} {}
  double At(int64_t row, int64_t column) const {
    return view.data[row * view.row_stride + column * view.column_stride];
  }
  int64_t width;
  int64_t size;
  MatrixView view;
};

TEST_P(ElementwiseTest, BinaryOpsBroadcastAndKeepNan) {
  const auto check = [&](Arithmetic op, int64_t rows, int64_t columns, int varies) {
    Operand a(varies & 3, rows, columns), b(varies >> 2, rows, columns);
    const Floats left = Random(a.size), right = Random(b.size), y(rows * columns);
    if (a.size > 2) left[1] = kNan;
    if (b.size > 2) right[2] = kNan;
    a.view.data = left.data();
    b.view.data = right.data();
    const Activation& activation = kActivations[RandomBelow(3)];
    Doubles expected;
    for (int64_t i = 0; i < y.size(); ++i) {
      const int64_t row = i / columns, column = i % columns;
      expected.push_back(activation(Apply(op, a.At(row, column), b.At(row, column))));
    }
    BinaryKernel(op, activation, isa()).Run(a.view, b.view, rows, columns, y.data(), 2);
    EXPECT_TRUE(Near(y, expected, 4e-7)) << rows << " x " << columns << ", pattern " << varies;
  };
  for (int op = 0; op < 6; ++op) {
    for (const auto& [rows, columns] : kShapes) {
      for (int varies = 0; varies < 16; ++varies) check(Arithmetic(op), rows, columns, varies);
    }
  }
  for (int varies : {15, 7}) check(Arithmetic::kSubtract, 401, 403, varies);
}

TEST_P(ElementwiseTest, ScaleShiftFollowsTheChannels) {
  for (int64_t channels : {0, 1, 3, 16, 63, 67}) {
    for (int64_t rows : {0, 1, 21, 700}) {
      const Floats x = Random(rows * channels), scale = Random(channels), shift = Random(channels);
      const bool scaled = rows != 1, shifted = rows != 21;
      const Activation& activation = kActivations[RandomBelow(3)];
      Doubles expected;
      for (int64_t i = 0; i < x.size(); ++i) {
        expected.push_back(activation(x[i] * double{scaled ? scale[i % channels] : 1} +
                                      (shifted ? shift[i % channels] : 0)));
      }
      ScaleShift(scaled ? scale.data() : nullptr, shifted ? shift.data() : nullptr, channels,
                 activation, isa())
          .Run(x.data(), rows, x.data(), 2);
      EXPECT_TRUE(Near(x, expected, 4e-7)) << rows << " x " << channels;
    }
  }
}

TEST_P(ElementwiseTest, NarrowingRoundsToNearest) {
  const double values[] = {0.1, -1e300, kNan, 1e-40, 1 + 0x1p-24, 1 + 0x3p-24, -7};
  for (int size = 0; size < 35; ++size) {
    const Guarded<double> x(size);
    Doubles expected;
    for (int i = 0; i < size; ++i) expected.push_back(static_cast<float>(x[i] = values[i % 7]));
    const Floats y(size);
    Narrower(isa()).Run(x.data(), size, y.data());
    EXPECT_TRUE(Near(y, expected, 0));
  }
}

TEST_P(ElementwiseTest, TransposeMovesBitsUnchanged) {
  for (int64_t rows : {0, 1, 3, 16, 33, 270}) {
    for (int64_t columns : {0, 1, 3, 4, 7, 301}) {
      const Guarded<uint32_t> x(2 * rows * columns), y(x.size());
      std::iota(x.begin(), x.end(), 0x7f800001);  // As floats, signalling NaNs.
      Transposer(isa()).Run(x.data(), 2, rows, columns, y.data(), 2);
      int64_t wrong = 0;
      for (int64_t i = 0; i < x.size(); ++i) {
        const int64_t at = i % (rows * columns);
        wrong += x[i] != y[i - at + at % columns * rows + at / columns];
      }
      EXPECT_EQ(wrong, 0) << rows << " x " << columns;
    }
  }
}

}  // namespace
}  // namespace vivace
