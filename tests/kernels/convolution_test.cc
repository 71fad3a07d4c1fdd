#include "kernels/conv/convolution.h"

#include <functional>
#include <string>

#include "kernels/conv/pooling.h"
#include "kernels/conv/separable.h"
#include "kernels/harness.h"

namespace vivace {
namespace {

struct AxisSizes {
  int64_t input = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
  int64_t after = 0;
};

SlidingAxis Axis(const AxisSizes& a) {
  const int64_t output =
      (a.input + a.before + a.after - (a.taps - 1) * a.dilation - 1) / a.stride + 1;
  return {a.input, output, a.taps, a.stride, a.dilation, a.before};
}

Geometry Line(int64_t batch, const AxisSizes& width) { return {batch, {}, {}, Axis(width)}; }
Geometry Plane(int64_t batch, const AxisSizes& height, const AxisSizes& width) {
  return {batch, {}, Axis(height), Axis(width)};
}

// Calls `visit(output pixel, tap, input pixel)` for every tap that is not in the padding.
void ForEachTap(const Geometry& g, const std::function<void(int64_t, int64_t, int64_t)>& visit) {
  for (int64_t pixel = 0; pixel < g.output_pixels(); ++pixel) {
    for (int64_t tap = 0; tap < g.taps(); ++tap) {
      int64_t position = pixel;
      int64_t taps = tap;
      int64_t source = 0;
      int64_t size = 1;
      bool inside = true;
      for (const SlidingAxis& a : {g.width, g.height, g.depth}) {
        const int64_t at = position % a.output * a.stride + taps % a.taps * a.dilation - a.before;
        inside = inside && at >= 0 && at < a.input;
        source += at * size;
        size *= a.input;
        position /= a.output;
        taps /= a.taps;
      }
      if (inside) visit(pixel, tap, position * size + source);
    }
  }
}

const Geometry kGeometries[] = {
    Line(1, {9, 3}),
    Line(3, {20, 4, 2, 1, 1, 2}),
    Line(2, {211, 3, 1, 5, 10, 0}),
    Line(2, {2, 2, 1, 1, 4, 3}),
    Line(1, {0, 1, 1, 1, 1, 1}),
    Plane(2, {5}, {7}),
    Plane(1, {7, 1, 2}, {9, 1, 3}),
    Plane(2, {6, 3, 1, 1, 1, 1}, {13, 3, 1, 1, 1, 1}),
    Plane(1, {8, 3, 2, 1, 0, 1}, {18, 3, 2, 1, 0, 1}),
    Plane(1, {2, 5, 1, 1, 2, 2}, {1, 5, 1, 1, 2, 2}),
    Plane(1, {9, 2, 2, 3, 4, 0}, {10, 3, 3, 2, 1, 5}),
    {2, Axis({4, 3, 2, 1, 1, 1}), Axis({3, 2, 1, 2, 1, 1}), Axis({6, 3, 1, 1, 1, 1})},
};

class ConvolutionTest : public KernelTest {
 protected:
  using Maker = std::unique_ptr<Convolution> (*)(const Filter&, Isa);

  void Check(Maker make, const Geometry& geometry, int64_t channels, int64_t outputs,
             int64_t groups = 1) {
    SCOPED_TRACE(testing::Message()
                 << geometry.height.input << " by " << geometry.width.input << ", "
                 << geometry.taps() << " taps, " << channels << " to " << outputs);
    const bool transposed = make == MakeTransposedConvolution;
    int64_t input_pixels = geometry.input_pixels();
    int64_t output_pixels = geometry.output_pixels();
    if (transposed) std::swap(input_pixels, output_pixels);
    if (output_pixels == 0) return;
    const int64_t depth = channels / groups;
    const Floats x = Random(input_pixels * channels);
    const Floats weights =
        Random(geometry.taps() * depth * outputs, 1 / std::sqrt(geometry.taps() * depth));
    const Floats bias = Random(outputs);
    const Floats residual = Random(output_pixels * outputs);
    const bool has_bias = RandomBelow(3) > 0;
    const bool has_residual = RandomBelow(2) > 0;
    const Activation activations[] = {{}, Activation::Clamp(-0.5, 1), {Activation::kHardSilu}};
    const Activation activation = activations[RandomBelow(3)];

    Doubles expected(residual.size());
    ForEachTap(geometry, [&](int64_t to, int64_t tap, int64_t from) {
      if (transposed) std::swap(to, from);
      for (int64_t j = 0; j < outputs; ++j) {
        const float* pixel = &x[from * channels + j / (outputs / groups) * depth];
        for (int64_t k = 0; k < depth; ++k) {
          expected[to * outputs + j] += double{pixel[k]} * weights[(tap * depth + k) * outputs + j];
        }
      }
    });
    for (int64_t i = 0; i < residual.size(); ++i) {
      expected[i] = activation(expected[i] + (has_bias ? bias[i % outputs] : 0) +
                               (has_residual ? residual[i] : 0));
    }

    const auto kernel = make({weights.data(), has_bias ? bias.data() : nullptr, activation,
                              channels, outputs, groups, geometry},
                             isa());
    const auto run = [&](int threads) {
      Floats y(residual.size());
      const Guarded<std::byte> scratch(
          RoundUp(kernel->ScratchBytes(geometry, threads), kAlignment));
      kernel->Run(geometry, {x.data(), has_residual ? residual.data() : nullptr, y.data()},
                  scratch.data(), threads);
      return y;
    };
    const Floats y = run(1);
    EXPECT_TRUE(Near(y, expected, 1e-5));
    EXPECT_TRUE(SameBits(y, run(3)));
  }
};
ON_EVERY_ISA(ConvolutionTest);

TEST_P(ConvolutionTest, Im2colServesAnyWindow) {
  for (const Geometry& geometry : kGeometries) {
    Check(MakeIm2colConvolution, geometry, 1, 1);
    Check(MakeIm2colConvolution, geometry, 3, 17);
    Check(MakeIm2colConvolution, geometry, 33, 50);
    Check(MakeIm2colConvolution, geometry, 15, 21, 3);
  }
}

TEST_P(ConvolutionTest, DepthwiseServesAnyWindow) {
  for (const Geometry& geometry : kGeometries) {
    for (const int channels : {2, 16, 83}) {
      Check(MakeDepthwiseConvolution, geometry, channels, channels, channels);
    }
    Check(MakeDepthwiseConvolution, geometry, 7, 21, 7);
  }
}

TEST_P(ConvolutionTest, DepthwiseTilesCoverEveryWidth) {
  for (const int taps : {3, 5}) {
    for (const int stride : {1, 2}) {
      for (int width = taps; width < 40; ++width) {
        const AxisSizes across = {width, taps, stride, 1, RandomBelow(3), RandomBelow(3)};
        Check(MakeDepthwiseConvolution, Plane(1, {4, taps, stride, 1, 1, 2}, across), 19, 19, 19);
      }
    }
  }
}

TEST_P(ConvolutionTest, WinogradServesOddSizesAndAnyPadding) {
  for (const int size : {3, 4, 7, 12}) {
    for (const int before : {0, 1, 5}) {
      const Geometry geometry =
          Plane(2, {size, 3, 1, 1, before, 1}, {size + 3, 3, 1, 1, 1, before});
      Check(MakeWinogradConvolution, geometry, 3, 16);
      Check(MakeWinogradConvolution, geometry, 35, 21);
    }
  }
}

TEST_P(ConvolutionTest, DirectServesAnyWidthAndNumberOfOutputs) {
  for (const int width : {2, 5, 13, 38}) {
    for (const int outputs : {1, 2, 3, 5, 8, 17, 32, 45, 70}) {
      const AxisSizes height = {11, 3, 1 + RandomBelow(2), 1 + RandomBelow(2), RandomBelow(7), 1};
      const AxisSizes across = {width, 2, 1 + RandomBelow(3), 1, RandomBelow(3), RandomBelow(2)};
      Check(MakeDirectConvolution, Plane(2, height, across), 3, outputs);
      Check(MakeDirectConvolution, Plane(1, height, across), 37, outputs);
    }
  }
}

TEST_P(ConvolutionTest, TransposedServesAnyWindow) {
  for (const Geometry& geometry : kGeometries) {
    Check(MakeTransposedConvolution, geometry, 5, 1);
    Check(MakeTransposedConvolution, geometry, 18, 21);
  }
}

TEST_P(ConvolutionTest, LargeImagesAreSharedBetweenThreads) {
  const Geometry geometry = Plane(1, {45, 3, 1, 1, 1, 1}, {50, 3, 1, 1, 1, 1});
  Check(MakeIm2colConvolution, geometry, 10, 20);
  Check(MakeDepthwiseConvolution, geometry, 40, 40, 40);
  Check(MakeTransposedConvolution, geometry, 10, 12);
  Check(MakeWinogradConvolution, geometry, 10, 20);
  Check(MakeDirectConvolution, geometry, 10, 20);
  Check(MakeWinogradConvolution, Plane(1, {9, 3}, {9, 3}), 100, 130);
  Check(MakeIm2colConvolution, Plane(1, {7, 3}, {7, 3}), 100, 130);
}

TEST_P(ConvolutionTest, BandsGiveWhatTheirStagesGiveInTurn) {
  constexpr int64_t kWide = 67;
  for (const AxisSizes& height :
       {AxisSizes{23, 3, 1, 1, 1, 1}, AxisSizes{30, 5, 2, 1, 1, 2}, AxisSizes{25, 3, 1, 6, 15, 15},
        AxisSizes{31, 2, 4}, AxisSizes{900, 3}, AxisSizes{7, 3}}) {
    const int64_t width = height.input == 900 ? 2 : height.input == 7 ? 9 : 150;
    const Geometry middle = Plane(3, height, {width, 3, 1, 1, 1, 1});
    Stage stages[] = {{nullptr, Plane(3, {height.input, 3, 1, 1, 1, 1}, {width}), 2, kWide},
                      {nullptr, middle, kWide, kWide},
                      {nullptr, Plane(3, {middle.height.output}, {middle.width.output}), kWide, 5}};
    const Floats x = Random(middle.input_pixels() * 2);
    const Floats residual = Random(middle.output_pixels() * 5);
    std::vector<std::unique_ptr<Convolution>> kernels;
    std::vector<Floats> results;
    for (Stage& stage : stages) {
      const Floats weights = Random(15 * kWide, 0.5);
      kernels.push_back(MakeConvolution({weights.data(),
                                         nullptr,
                                         {},
                                         stage.channels,
                                         stage.outputs,
                                         &stage == stages + 1 ? kWide : 1,
                                         stage.geometry},
                                        isa()));
      stage.kernel = kernels.back().get();
      const float* input = results.empty() ? x.data() : results.back().data();
      results.emplace_back(stage.geometry.output_pixels() * stage.outputs);
      stage.kernel->Run(
          stage.geometry,
          {input, &stage == stages + 2 ? residual.data() : nullptr, results.back().data()},
          Buffer(stage.kernel->ScratchBytes(stage.geometry, 1)).data(), 1);
    }
    const auto run = [&](int threads) {
      const SeparableBlock block(stages[0], stages[1], stages[2], threads);
      Floats y(residual.size());
      block.Run({x.data(), residual.data(), y.data()},
                Guarded<std::byte>(block.ScratchBytes()).data());
      return y;
    };
    const Floats y = run(1);
    EXPECT_TRUE(Near(y, Doubles(results[2].begin(), results[2].end()), 1e-5));
    for (const int threads : {2, 7}) EXPECT_TRUE(SameBits(y, run(threads)));
  }
}

TEST_P(ConvolutionTest, PoolsLeaveOutThePadding) {
  for (const Geometry& geometry : kGeometries) {
    for (const int64_t channels : {1, 16, 83}) {
      const Floats x = Random(geometry.input_pixels() * channels);
      if (x.size() > 0) x[x.size() / 2] = kNan;
      Doubles largest(geometry.output_pixels() * channels, -kInf);
      Doubles means(largest.size());
      Doubles counts(largest.size());
      ForEachTap(geometry, [&](int64_t to, int64_t, int64_t from) {
        for (int64_t c = 0; c < channels; ++c) {
          const double value = x[from * channels + c];
          const int64_t at = to * channels + c;
          if (value > largest[at] || std::isnan(value)) largest[at] = value;
          means[at] += value;
          ++counts[at];
        }
      });
      for (size_t i = 0; i < means.size(); ++i) means[i] /= counts[i];
      for (const bool average : {false, true}) {
        const Floats y(std::ssize(means));
        PoolKernel(average, isa()).Run(geometry, channels, x.data(), y.data());
        EXPECT_TRUE(Near(y, average ? means : largest, average ? 1e-6 : 0));
      }
    }
  }
}

}  // namespace
}  // namespace vivace
