#include <algorithm>
#include <optional>
#include <vector>

#include "kernels/conv/convolution.h"
#include "kernels/conv/window_loops.h"
#include "kernels/dispatch.h"
#include "kernels/matmul/packed_matrix.h"
#include "kernels/split.h"

namespace vivace {
namespace {

constexpr int64_t kBlockPixels = 96;

// The position whose window has `place` under `tap`, if there is one.
std::optional<int64_t> PositionOver(const SlidingAxis& axis, int64_t place, int64_t tap) {
  const int64_t distance = place - axis.InputAt(0, tap);
  if (distance < 0 || distance % axis.stride != 0 || distance / axis.stride >= axis.output) {
    return std::nullopt;
  }
  return distance / axis.stride;
}

// Makes one line of output at a time, so that threads never add to the same place. Each line of
// input that reaches it is multiplied by one line of the filter. The sum of those products is a
// patch for each pixel, and the patches are added up where they overlap.
class TransposedConvolution final : public Convolution {
 public:
  TransposedConvolution(const Filter& filter, Isa isa)
      : loops_(&LoopsFor<WindowLoops>(isa)),
        activator_(filter.activation, isa),
        channels_(filter.channels),
        outputs_(filter.outputs),
        patch_size_(filter.geometry.width.taps * outputs_),
        bias_(outputs_) {
    if (filter.bias) std::copy_n(filter.bias, outputs_, bias_.begin());
    std::vector<float> matrix(channels_ * patch_size_);
    const float* from = filter.weights;
    for (int64_t i = 0; i < filter.geometry.depth.taps * filter.geometry.height.taps; ++i) {
      for (int64_t column = 0; column < patch_size_; column += outputs_) {
        for (int64_t c = 0; c < channels_; ++c, from += outputs_) {
          std::copy_n(from, outputs_, &matrix[c * patch_size_ + column]);
        }
      }
      filter_lines_.emplace_back(MatrixView{matrix.data(), patch_size_, 1}, channels_, patch_size_,
                                 nullptr, Activation(), isa);
    }
  }

  std::string_view name() const override { return "transposed convolution"; }

  size_t ScratchBytes(const Geometry& geometry, int threads) const override {
    return threads * BlockBytes(geometry);
  }

  void Run(const Geometry& geometry, const Images& images, std::byte* scratch,
           int threads) const override {
    const int64_t width = geometry.width.input;
    const int64_t pixels = geometry.width.output;
    const double work = static_cast<double>(geometry.output_pixels()) * geometry.taps() *
                        (channels_ + kWorkPerElement) * outputs_;
    const int64_t lines = geometry.input_pixels() / width;
    ParallelFor(ThreadsWorthUsing(work, threads), lines, [&](int64_t line, int worker) {
      auto* patches = reinterpret_cast<float*>(scratch + worker * BlockBytes(geometry));
      const int64_t at = line * width * outputs_;
      float* output = images.output + at;
      StartLine(width * outputs_, images.residual ? images.residual + at : nullptr, output);
      for (int64_t first = 0; first < pixels; first += kBlockPixels) {
        const Interval block = {first, std::min(first + kBlockPixels, pixels)};
        if (MakePatches(geometry, images.input, line, block, patches)) {
          loops_->scatter(geometry.width, block, outputs_, patches, output);
        }
      }
      activator_.Activate(output, width * outputs_, output);
    });
  }

 private:
  size_t BlockBytes(const Geometry& geometry) const {
    const int64_t pixels = std::min(geometry.width.output, kBlockPixels);
    return RoundUp(pixels * patch_size_ * sizeof(float), kAlignment);
  }

  void StartLine(int64_t size, const float* residual, float* output) const {
    std::copy(bias_.begin(), bias_.end(), output);
    for (int64_t done = outputs_; done < size; done *= 2) {
      std::copy_n(output, std::min(done, size - done), output + done);
    }
    for (int64_t i = 0; residual && i < size; ++i) output[i] += residual[i];
  }

  // Returns false if no input reaches the line.
  bool MakePatches(const Geometry& geometry, const float* input, int64_t line, Interval block,
                   float* patches) const {
    const SlidingAxis& depth = geometry.depth;
    const SlidingAxis& height = geometry.height;
    const int64_t plane = line / height.input;
    const float* sum = nullptr;
    for (int64_t i = 0; i < std::ssize(filter_lines_); ++i) {
      const auto z = PositionOver(depth, plane % depth.input, i / height.taps);
      const auto y = PositionOver(height, line % height.input, i % height.taps);
      if (!z || !y) continue;
      const int64_t source = (plane / depth.input * depth.output + *z) * height.output + *y;
      filter_lines_[i].Multiply(block.size(),
                                input + (source * geometry.width.output + block.first) * channels_,
                                channels_, patches, patch_size_, sum);
      sum = patches;
    }
    return sum != nullptr;
  }

  const WindowLoops* loops_;
  Activator activator_;
  int64_t channels_;
  int64_t outputs_;
  int64_t patch_size_;
  std::vector<float> bias_;
  std::vector<PackedMatrix> filter_lines_;
};

}  // namespace

std::unique_ptr<Convolution> MakeTransposedConvolution(const Filter& filter, Isa isa) {
  return std::make_unique<TransposedConvolution>(filter, isa);
}

}  // namespace vivace
