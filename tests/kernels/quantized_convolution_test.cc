#include "kernels/bytes.h"
#include "kernels/quantized/convolution.h"

namespace vivace {
namespace {

struct Layer {
  Geometry geometry;
  int64_t depth;
  int64_t outputs;
  int64_t groups = 1;
  bool transposed = false;
};

// The sums for every output, by the definition.
Doubles PlainSums(const Layer& layer, const ByteFilter& filter, const GuardedBytes& x) {
  const auto& [batch, unused, height, width] = layer.geometry;
  const int64_t pixels = layer.geometry.output_pixels();
  Doubles sums((layer.transposed ? layer.geometry.input_pixels() : pixels) * layer.outputs);
  for (int64_t narrow = 0; narrow < pixels; ++narrow) {
    for (int64_t tap = 0; tap < height.taps * width.taps; ++tap) {
      const int64_t line = narrow / width.output;
      const int64_t row = height.InputAt(line % height.output, tap / width.taps);
      const int64_t column = width.InputAt(narrow % width.output, tap % width.taps);
      if (row < 0 || row >= height.input || column < 0 || column >= width.input) continue;
      const int64_t wide = (line / height.output * height.input + row) * width.input + column;
      for (int64_t j = 0; j < layer.outputs; ++j) {
        const int64_t group = j / (layer.outputs / layer.groups);
        const uint8_t* from =
            &x[((layer.transposed ? narrow : wide) * layer.groups + group) * layer.depth];
        const uint8_t* weights =
            filter.weights.data + (j * height.taps * width.taps + tap) * layer.depth;
        for (int64_t k = 0; k < layer.depth; ++k) {
          sums[(layer.transposed ? wide : narrow) * layer.outputs + j] +=
              Decoded(from[k], filter.input) * Decoded(weights[k], filter.weights.coding);
        }
      }
    }
  }
  return sums;
}

class QuantizedConvolutionTest : public ByteKernelTest {
 protected:
  SlidingAxis RandomAxis(int64_t most, int64_t taps, int64_t stride, int64_t dilation) {
    SlidingAxis axis = {.taps = taps, .stride = stride, .dilation = dilation};
    axis.before = RandomBelow(static_cast<int>(axis.span()) + 1);
    const int64_t padding = axis.before + RandomBelow(static_cast<int>(axis.span()) + 1);
    axis.input = std::max<int64_t>(1 + RandomBelow(static_cast<int>(most)), axis.span() - padding);
    axis.output = (axis.input + padding - axis.span()) / stride + 1;
    return axis;
  }
  SlidingAxis AnyAxis(int64_t most, int most_dilation = 3) {
    return RandomAxis(most, 1 + RandomBelow(5), 1 + RandomBelow(3), 1 + RandomBelow(most_dilation));
  }

  // `make` builds the kernel from a filter.
  template <typename Make>
  void Check(const Layer& layer, const Make& make) {
    const Geometry& geometry = layer.geometry;
    const int64_t pixels = layer.transposed ? geometry.output_pixels() : geometry.input_pixels();
    const GuardedBytes x = RandomBytes(pixels * layer.groups * layer.depth);
    const GuardedBytes weights = RandomBytes(layer.outputs * geometry.taps() * layer.depth);
    const Floats scales = Random(layer.outputs);
    const Floats offsets = Random(layer.outputs, 40);
    const ByteFilter filter = {{weights.data(), RandomCoding(), scales.data(), offsets.data()},
                               layer.outputs,
                               geometry.height.taps,
                               geometry.width.taps,
                               layer.depth,
                               layer.groups,
                               RandomCoding(),
                               RandomRange(),
                               geometry.output_pixels()};
    Doubles expected = PlainSums(layer, filter, x);
    double largest = 1;
    for (const double sum : expected) largest = std::max(largest, std::abs(sum));
    for (float& scale : scales) scale *= static_cast<float>(200 / largest);
    for (float& offset : offsets) offset += static_cast<float>(filter.range.low + 100);
    for (size_t i = 0; i < expected.size(); ++i) {
      expected[i] = expected[i] * scales[i % layer.outputs] + offsets[i % layer.outputs];
    }

    const auto kernel = make(filter);
    const auto run = [&](int threads) {
      GuardedBytes y(std::ssize(expected));
      const Guarded<std::byte> scratch(RoundUp(kernel.ScratchBytes(geometry, threads), kAlignment));
      kernel.Run(geometry, x.data(), y.data(), scratch.data(), threads);
      return y;
    };
    const GuardedBytes y = run(1);
    ASSERT_TRUE(Rounded(y, expected, filter.range))
        << geometry.height.taps << "x" << geometry.width.taps << " taps, width "
        << geometry.width.input << ", depth " << layer.depth << ", outputs " << layer.outputs;
    ASSERT_TRUE(std::ranges::equal(y, run(3)));
  }

  void CheckGeneral(const Layer& layer) {
    Check(layer, [&](const ByteFilter& filter) { return QuantizedConvolution(filter, isa()); });
  }
  void CheckDepthwise(const Geometry& geometry, int64_t channels, int64_t multiplier = 1) {
    Check({geometry, 1, channels * multiplier, channels},
          [&](const ByteFilter& filter) { return QuantizedDepthwise(filter, isa()); });
  }
};

Geometry Rows(int64_t count) { return {.width = {count, count}}; }

TEST_P(QuantizedConvolutionTest, MultipliesEveryShapeOfTile) {
  for (const int64_t rows : {1, 2, 5, 6, 11}) {
    for (const int64_t depth : {1, 3, 16, 37, 64, 130}) {
      for (const int64_t columns : {1, 7, 16, 24, 33, 48, 64, 79, 100}) {
        CheckGeneral({Rows(rows), depth, columns});
      }
    }
  }
}

TEST_P(QuantizedConvolutionTest, SharesLargeProductsByRowsOrByColumns) {
  CheckGeneral({Rows(700), 70, 50});
  CheckGeneral({Rows(13), 600, 330});
  CheckGeneral({Rows(20), 20001, 3});
  for (const int64_t columns : {99, 160}) CheckGeneral({Rows(49), 671, columns});
}

TEST_P(QuantizedConvolutionTest, NeverSaturatesAProduct) {
  constexpr int kDepth = 33000;
  const std::vector<uint8_t> x(kDepth, 255);
  const std::vector<uint8_t> weights(kDepth, 0);
  const float scale = 100.0F / (255.0F * 255 * kDepth);
  const float offset = 0;
  const QuantizedGemm product({weights.data(), {false, 255}, &scale, &offset}, kDepth, 1, {},
                              ByteRange::Full(true), isa());
  int8_t y = 0;
  product.Run(x.data(), 1, reinterpret_cast<uint8_t*>(&y), Buffer(product.ScratchBytes(1)).data());
  EXPECT_EQ(y, -100);
}

TEST_P(QuantizedConvolutionTest, ConvolvesWithAnyWindowAndGroups) {
  for (int i = 0; i < 150; ++i) {
    const int64_t groups = i % 3 == 0 ? 1 + RandomBelow(3) : 1;
    CheckGeneral({{1 + RandomBelow(2), {}, AnyAxis(7), AnyAxis(20, 1 + i % 2)},
                  1 + RandomBelow(i % 2 == 0 ? 4 : 40),
                  groups * (1 + RandomBelow(20)),
                  groups});
  }
  CheckGeneral({{1, {}, {61, 31, 3, 2, 1, 1}, {75, 38, 3, 2, 1, 1}}, 3, 32});
}

TEST_P(QuantizedConvolutionTest, SlidesCommonDepthwiseWindows) {
  for (const int64_t taps : {3, 5}) {
    for (const int64_t stride : {1, 2}) {
      for (const int64_t channels : {3, 8, 16, 21, 40}) {
        for (const int64_t dilation : {1, 1, 1, 2, 3}) {
          CheckDepthwise({1 + RandomBelow(2),
                          {},
                          RandomAxis(5, taps, stride, dilation),
                          RandomAxis(40, taps, stride, dilation)},
                         channels);
        }
      }
    }
  }
  CheckDepthwise({1, {}, {40, 40, 3, 1, 1, 1}, {30, 30, 3, 1, 1, 1}}, 64);
}

TEST_P(QuantizedConvolutionTest, TakesAnyDepthwiseWindowAndMultiplier) {
  for (int i = 0; i < 100; ++i) {
    CheckDepthwise({1 + RandomBelow(2), {}, AnyAxis(6), AnyAxis(14)}, 2 + RandomBelow(20),
                   1 + RandomBelow(3));
  }
}

TEST_P(QuantizedConvolutionTest, TransposesAnyStride) {
  for (int i = 0; i < 100; ++i) {
    const Geometry geometry = {1 + RandomBelow(2), {}, AnyAxis(9, 1), AnyAxis(14, 1)};
    Check({geometry, 1 + RandomBelow(20), 1 + RandomBelow(20), 1, true},
          [&](const ByteFilter& filter) {
            return QuantizedTransposedConvolution(filter, geometry.height.stride,
                                                  geometry.width.stride, isa());
          });
  }
}

ON_EVERY_ISA(QuantizedConvolutionTest);

}  // namespace
}  // namespace vivace
