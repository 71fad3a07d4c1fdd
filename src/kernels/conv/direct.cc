#include <algorithm>

#include "kernels/conv/convolution.h"
#include "kernels/conv/direct_loops.h"
#include "kernels/dispatch.h"
#include "kernels/matmul/packed_matrix.h"
#include "kernels/split.h"

namespace vivace {
namespace {

// Lines of output in a task. If the input needs padding, a task copies the lines that it reads.
constexpr int64_t kBandLines = 8;

// A pixel costs one operation for each weight of a strip. With dot products it costs one for each
// vector of each segment of each column, and a few more to add up the lanes.
GemmPlan::Layout FasterLayout(const Filter& filter, int64_t lanes) {
  const int64_t segments = filter.geometry.height.taps;
  const int64_t run = filter.geometry.width.taps * filter.channels;
  const int64_t dots = filter.outputs * (segments * (DivideRoundingUp(run, lanes) + 1) + 7);
  return dots < segments * run ? GemmPlan::kColumns : GemmPlan::kStrips;
}

class DirectConvolution final : public Convolution {
 public:
  DirectConvolution(const Filter& filter, const DirectLoops& loops, GemmPlan::Layout layout,
                    Isa isa)
      : multiply_(layout == GemmPlan::kStrips ? loops.multiply_strips : loops.multiply_columns),
        epilogue_(filter.activation, isa),
        channels_(filter.channels),
        outputs_(filter.outputs),
        run_(filter.geometry.width.taps * channels_),
        weights_per_segment_(run_ * (layout == GemmPlan::kStrips ? loops.lanes : 1)),
        bias_(PaddedCopy(filter.bias, outputs_)) {
    const GemmPlan plan(filter.geometry.height.taps * run_, outputs_, layout, isa);
    weight_stride_ = plan.weight_stride();
    weights_ = Buffer(plan.PackedBytes());
    plan.Pack({filter.weights, outputs_, 1}, weights_.as<float>());
  }

  std::string_view name() const override { return "direct convolution"; }

  size_t ScratchBytes(const Geometry& geometry, int threads) const override {
    return threads * BandBytes(geometry);
  }

  void Run(const Geometry& geometry, const Images& images, std::byte* scratch,
           int threads) const override {
    const SlidingAxis& height = geometry.height;
    const int64_t bands = DivideRoundingUp(height.output, kBandLines);
    const int64_t input_line = geometry.width.input * channels_;
    const double work = static_cast<double>(geometry.output_pixels()) * height.taps * run_ *
                        RoundUp<int64_t>(outputs_, 4);
    ParallelFor(
        ThreadsWorthUsing(work, threads), geometry.batch * bands, [&](int64_t i, int worker) {
          const int64_t image = i / bands;
          const int64_t first = i % bands * kBandLines;
          const Interval lines = {first, std::min(first + kBandLines, height.output)};
          const int64_t at = (image * height.output + first) * geometry.width.output * outputs_;
          const int64_t source = image * height.input + height.InputsOf(lines).first;
          RunBand(height.Part(lines), geometry.width,
                  {images.input + source * input_line,
                   images.residual ? images.residual + at : nullptr, images.output + at},
                  reinterpret_cast<float*>(scratch + worker * BandBytes(geometry)));
        });
  }

 private:
  static int64_t PaddedSize(const SlidingAxis& axis) {
    return axis.before + axis.input + axis.after();
  }

  size_t BandBytes(const Geometry& geometry) const {
    const SlidingAxis& height = geometry.height;
    if (PaddedSize(geometry.width) == geometry.width.input) return 0;
    const int64_t lines = std::min((kBandLines - 1) * height.stride + height.span(), height.input);
    return RoundUp(lines * PaddedSize(geometry.width) * channels_ * sizeof(float), kAlignment);
  }

  void PadLines(const float* input, int64_t lines, const SlidingAxis& width, float* padded) const {
    for (int64_t line = 0; line < lines; ++line, input += width.input * channels_) {
      padded = std::fill_n(padded, width.before * channels_, 0.0f);
      padded = std::copy_n(input, width.input * channels_, padded);
      padded = std::fill_n(padded, width.after() * channels_, 0.0f);
    }
  }

  void RunBand(const SlidingAxis& height, const SlidingAxis& width, Images images,
               float* padded) const {
    const int64_t input_line = PaddedSize(width) * channels_;
    const int64_t output_line = width.output * outputs_;
    if (PaddedSize(width) != width.input) {
      PadLines(images.input, height.input, width, padded);
      images.input = padded;
    }
    for (int64_t y = 0; y < height.output; ++y) {
      const Interval taps = height.TapsInside(y);
      const int64_t source = taps.size() > 0 ? height.InputAt(y, taps.first) : 0;
      float* output = images.output + y * output_line;
      multiply_({.rows = width.output,
                 .depth = run_,
                 .columns = outputs_,
                 .input = images.input + source * input_line,
                 .input_stride = width.stride * channels_,
                 .weights = weights_.as<float>() + taps.first * weights_per_segment_,
                 .weight_stride = weight_stride_,
                 .bias = bias_.as<float>(),
                 .addend = images.residual ? images.residual + y * output_line : nullptr,
                 .output = output,
                 .output_stride = outputs_,
                 .low = epilogue_.low(),
                 .high = epilogue_.high()},
                {taps.size(), height.dilation * input_line});
      epilogue_.Finish(output, output_line);
    }
  }

  DirectLoops::Multiply multiply_;
  Epilogue epilogue_;
  int64_t channels_;
  int64_t outputs_;
  int64_t run_;  // The floats of a window that lie side by side.
  int64_t weights_per_segment_;
  int64_t weight_stride_;
  Buffer bias_;
  Buffer weights_;
};

}  // namespace

std::unique_ptr<Convolution> MakeDirectConvolution(const Filter& filter, Isa isa) {
  const DirectLoops& loops = LoopsFor<DirectLoops>(isa);
  return std::make_unique<DirectConvolution>(filter, loops, FasterLayout(filter, loops.lanes), isa);
}

}  // namespace vivace
