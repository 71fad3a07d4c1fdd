#include <algorithm>
#include <cstring>

#include "kernels/conv/convolution.h"
#include "kernels/conv/window_loops.h"
#include "kernels/dispatch.h"
#include "kernels/elementwise/activator.h"
#include "kernels/split.h"

namespace vivace {
namespace {

class DepthwiseConvolution final : public Convolution {
 public:
  DepthwiseConvolution(const Filter& filter, Isa isa)
      : loops_(&LoopsFor<WindowLoops>(isa)),
        epilogue_(filter.activation, isa),
        outputs_(filter.outputs),
        multiplier_(filter.outputs / filter.channels) {
    const int64_t lanes = loops_->lanes;
    const int64_t taps = filter.geometry.taps();
    packed_ = Buffer(RoundUp(outputs_, lanes) * (1 + taps) * sizeof(float));
    std::memset(packed_.data(), 0, packed_.size());
    for (int64_t c = 0; c < outputs_; c += lanes) {
      const int64_t count = std::min(lanes, outputs_ - c);
      float* to = packed_.as<float>() + c * (1 + taps);
      if (filter.bias) std::copy_n(filter.bias + c, count, to);
      for (int64_t tap = 0; tap < taps; ++tap) {
        std::copy_n(filter.weights + tap * outputs_ + c, count, to + (1 + tap) * lanes);
      }
    }
  }

  std::string_view name() const override { return "depthwise convolution"; }

  size_t ScratchBytes(const Geometry& geometry, int /*threads*/) const override {
    if (multiplier_ == 1) return 0;
    return geometry.input_pixels() / geometry.batch * outputs_ * sizeof(float);
  }

  void Run(const Geometry& geometry, const Images& images, std::byte* scratch,
           int threads) const override {
    if (multiplier_ == 1) return RunChannels(geometry, images, threads);
    // With each channel repeated, an image has one for each output.
    Geometry one = geometry;
    one.batch = 1;
    const int64_t input_size = one.input_pixels() * outputs_ / multiplier_;
    auto* repeated = reinterpret_cast<float*>(scratch);
    for (int64_t image = 0; image < geometry.batch; ++image) {
      for (int64_t i = 0; i < input_size; ++i) {
        std::fill_n(repeated + i * multiplier_, multiplier_, images.input[image * input_size + i]);
      }
      const int64_t at = image * one.output_pixels() * outputs_;
      const float* residual = images.residual ? images.residual + at : nullptr;
      RunChannels(one, {repeated, residual, images.output + at}, threads);
    }
  }

 private:
  void RunChannels(const Geometry& geometry, const Images& images, int threads) const {
    const WindowLoops::Depthwise loop = loops_->depthwise_for(geometry);
    const DepthwiseFilter filter = {packed_.as<float>(), epilogue_.low(), epilogue_.high()};
    const Interval pixels = {0, geometry.width.output};
    const int64_t line_size = pixels.size() * outputs_;
    const auto run = [&](int64_t first, int64_t count) {
      for (int64_t line = first; line < first + count; ++line) {
        float* output = images.output + line * line_size;
        loop(geometry, LineOf(geometry, images.input, outputs_, line, pixels), filter,
             images.residual ? images.residual + line * line_size : nullptr, output);
        epilogue_.Finish(output, line_size);
      }
    };
    ForEachPiece(geometry.output_lines(), line_size * WindowWeight(geometry.taps()), threads, run);
  }

  const WindowLoops* loops_;
  Epilogue epilogue_;
  int64_t outputs_;
  int64_t multiplier_;
  Buffer packed_;
};

}  // namespace

std::unique_ptr<Convolution> MakeDepthwiseConvolution(const Filter& filter, Isa isa) {
  return std::make_unique<DepthwiseConvolution>(filter, isa);
}

}  // namespace vivace
