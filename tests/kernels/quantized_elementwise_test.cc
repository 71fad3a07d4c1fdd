#include "kernels/bytes.h"
#include "kernels/quantized/elementwise.h"

namespace vivace {
namespace {

// The last is long enough to be shared among threads.
constexpr int64_t kCounts[] = {1, 3, 8, 15, 16, 33, 64, 127, 300, 100'003};
constexpr int kThreads = 3;

class QuantizedElementwiseTest : public ByteKernelTest {
 protected:
  const ByteKernels kernels_{isa()};
};

TEST_P(QuantizedElementwiseTest, QuantizesWithTiesToEvenAndNanToZero) {
  const float special[] = {0.25F, kNan, 0.75F, -0.25F, kInf, -kInf, 3e30F, -3e30F, 1.25F};
  for (const int64_t count : kCounts) {
    const ByteCoding coding = RandomCoding();
    const Floats x = Random(count, 100);
    std::copy_n(special, std::min(count, std::ssize(special)), x.data());
    Doubles expected;
    for (const float real : x) {
      expected.push_back(coding.zero + (std::isnan(real) ? 0 : std::nearbyint(real * 2.0)));
    }
    const GuardedBytes y(count);
    kernels_.Quantize(x.data(), count, 0.5F, coding, y.data(), kThreads);
    EXPECT_TRUE(Rounded(y, expected, ByteRange::Full(coding.is_signed))) << count;
  }
}

TEST_P(QuantizedElementwiseTest, DequantizesExactly) {
  for (const int64_t count : kCounts) {
    const ByteCoding coding = RandomCoding();
    const GuardedBytes x = RandomBytes(count);
    Doubles expected;
    for (const uint8_t byte : x)
      expected.push_back(static_cast<float>(Decoded(byte, coding)) * 0.3F);
    const Floats y(count);
    kernels_.Dequantize(x.data(), count, 0.3F, coding, y.data(), kThreads);
    EXPECT_TRUE(Near(y, expected, 0)) << count;
  }
}

TEST_P(QuantizedElementwiseTest, LooksUpEveryByte) {
  const GuardedBytes table = RandomBytes(256);
  for (const int64_t count : kCounts) {
    const GuardedBytes x = RandomBytes(count);
    Doubles expected;
    for (const uint8_t byte : x) expected.push_back(table[byte]);
    const GuardedBytes y(count);
    kernels_.LookUp(x.data(), count, table.data(), y.data(), kThreads);
    EXPECT_TRUE(Rounded(y, expected, {})) << count;
  }
}

TEST_P(QuantizedElementwiseTest, AddsAndMultipliesWithBroadcasting) {
  for (const int64_t columns : kCounts) {
    for (int form = 0; form < 8; ++form) {
      const int64_t rows = 1 + RandomBelow(3);
      const bool product = form % 2 == 0;
      const ByteArithmetic op = {
          product, RandomCoding(), RandomCoding(), product ? 0.004F : 0.6F, -0.35F,
          60,      RandomRange()};
      const GuardedBytes whole = RandomBytes(rows * columns);
      const int64_t width = form & 2 ? columns : 1;
      const GuardedBytes part = RandomBytes((form & 4 ? rows : 1) * width);
      ByteMatrix a = {whole.data(), columns, 1};
      ByteMatrix b = {part.data(), form & 4 ? width : 0, form & 2 ? 1 : 0};
      if (RandomBelow(2) == 0) std::swap(a, b);
      Doubles expected;
      for (int64_t i = 0; i < rows * columns; ++i) {
        const auto at = [&](ByteMatrix x) {
          return x.data[i / columns * x.row_stride + i % columns * x.column_stride];
        };
        const double left = Decoded(at(a), op.a) * double{op.a_scale};
        const double right = Decoded(at(b), op.b);
        expected.push_back(op.offset + (product ? left * right : left + right * op.b_scale));
      }
      const GuardedBytes y(rows * columns);
      kernels_.Combine(op, a, b, rows, columns, y.data(), kThreads);
      EXPECT_TRUE(Rounded(y, expected, op.range)) << columns << " columns, form " << form;
    }
  }
}

TEST_P(QuantizedElementwiseTest, BlendsFloatsIntoBytes) {
  for (const int64_t count : kCounts) {
    const Floats a = Random(count);
    const Floats b = Random(count);
    const ByteRange range = RandomRange();
    Doubles expected;
    for (int64_t i = 0; i < count; ++i) expected.push_back(a[i] * 90.0 + b[i] * 70.0 + 50);
    const GuardedBytes y(count);
    kernels_.Blend(a.data(), 90, b.data(), 70, 50, count, range, y.data());
    EXPECT_TRUE(Rounded(y, expected, range)) << count;
  }
}

TEST_P(QuantizedElementwiseTest, PoolsWithoutCountingPadding) {
  const SlidingAxis axes[] = {
      {7, 1, 7}, {9, 4, 2, 2}, {20, 20, 3, 1, 1, 1}, {6, 2, 5, 3, 1, 1}, {}};
  for (const int64_t channels : {1, 5, 8, 13, 16, 40, 70, 130}) {
    for (const SlidingAxis& width : axes) {
      const SlidingAxis& height = axes[RandomBelow(5)];
      const Geometry geometry = {2, {}, height, width};
      const ByteCoding coding = RandomCoding();
      const GuardedBytes x = RandomBytes(geometry.input_pixels() * channels);
      Doubles means;
      Doubles maxima;
      for (int64_t i = 0; i < geometry.output_pixels() * channels; ++i) {
        const int64_t line = i / channels / width.output;
        double sum = 0, count = 0, most = -kInf;
        for (int64_t tap = 0; tap < geometry.taps(); ++tap) {
          const int64_t row = height.InputAt(line % height.output, tap / width.taps);
          const int64_t column = width.InputAt(i / channels % width.output, tap % width.taps);
          if (row < 0 || row >= height.input || column < 0 || column >= width.input) continue;
          const int64_t pixel = (line / height.output * height.input + row) * width.input + column;
          const double value = Decoded(x[pixel * channels + i % channels], coding);
          sum += value;
          ++count;
          most = std::max(most, value);
        }
        means.push_back(sum / count * 0.75 + 40);
        maxima.push_back(most + coding.zero);
      }
      const GuardedBytes y(std::ssize(means));
      const ByteRange range = RandomRange();
      kernels_.AveragePool(geometry, channels, x.data(), coding, 0.75F, 40, range, y.data(),
                           kThreads);
      EXPECT_TRUE(Rounded(y, means, range)) << channels;
      kernels_.MaxPool(geometry, channels, x.data(), coding, y.data(), kThreads);
      EXPECT_TRUE(Rounded(y, maxima, ByteRange::Full(coding.is_signed))) << channels;
    }
  }
}

TEST_P(QuantizedElementwiseTest, FindsTheFirstLargestByte) {
  constexpr int kRows = 9;
  for (const int64_t columns : kCounts) {
    const ByteCoding coding = RandomCoding();
    const GuardedBytes x = RandomBytes(kRows * columns);
    const Guarded<int64_t> y(kRows);
    kernels_.ArgMax(x.data(), kRows, columns, coding, y.data(), kThreads);
    const auto less = [&](uint8_t a, uint8_t b) { return Decoded(a, coding) < Decoded(b, coding); };
    for (int row = 0; row < kRows; ++row) {
      const uint8_t* first = &x[row * columns];
      EXPECT_EQ(y[row], std::max_element(first, first + columns, less) - first) << columns;
    }
  }
}

ON_EVERY_ISA(QuantizedElementwiseTest);

}  // namespace
}  // namespace vivace
