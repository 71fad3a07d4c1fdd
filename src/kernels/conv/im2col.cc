#include <algorithm>
#include <vector>

#include "kernels/conv/convolution.h"
#include "kernels/conv/window_loops.h"
#include "kernels/dispatch.h"
#include "kernels/matmul/packed_matrix.h"
#include "kernels/split.h"

namespace vivace {
namespace {

// A block of short im2col rows stays in the first-level cache.
constexpr int64_t kBlockFloats = 4 << 10;
// A block has rows enough to pay for bringing the weights into cache.
constexpr int64_t kFewestRows = 24;
constexpr int64_t kFewestRowsForLargeWeights = 60;
constexpr int64_t kLargeWeights = 32 << 10;
constexpr int64_t kRowStep = 6;

class Im2colConvolution final : public Convolution {
 public:
  Im2colConvolution(const Filter& filter, Isa isa)
      : loops_(&LoopsFor<WindowLoops>(isa)),
        channels_(filter.channels),
        outputs_(filter.outputs),
        group_channels_(filter.channels / filter.groups),
        depth_(filter.geometry.taps() * group_channels_),
        row_stride_(RoundUp<int64_t>(depth_ + loops_->lanes - 1, loops_->lanes)) {
    const int64_t columns = outputs_ / filter.groups;
    for (int64_t first = 0; first < outputs_; first += columns) {
      const MatrixView weights = filter.outputs_first
                                     ? MatrixView{filter.weights + first * depth_, 1, depth_}
                                     : MatrixView{filter.weights + first, outputs_, 1};
      groups_.emplace_back(weights, depth_, columns, filter.bias ? filter.bias + first : nullptr,
                           filter.activation, isa);
    }
    const bool large = depth_ * columns > kLargeWeights;
    most_rows_ =
        std::max(kBlockFloats / row_stride_, large ? kFewestRowsForLargeWeights : kFewestRows);
  }

  std::string_view name() const override { return "packed convolution"; }

  size_t ScratchBytes(const Geometry& geometry, int threads) const override {
    if (ReadsInPlace(geometry)) return 0;
    return threads * BlockBytes(Blocks(geometry.output_pixels(), threads));
  }

  void Run(const Geometry& geometry, const Images& images, std::byte* scratch,
           int threads) const override {
    const int64_t pixels = geometry.output_pixels();
    if (ReadsInPlace(geometry)) {
      const int64_t stride = geometry.width.stride * channels_;
      for (int64_t group = 0; group < std::ssize(groups_); ++group) {
        Multiply(group, {0, pixels}, images.input + group * group_channels_, stride, images,
                 threads);
      }
      return;
    }
    const Cut cut = Blocks(pixels, threads);
    const int64_t blocks = cut.parts();
    const int64_t tasks = blocks * std::ssize(groups_);
    // Threads take whole blocks if there are enough to go round, and otherwise share each one.
    const double work = static_cast<double>(pixels) * depth_ * (outputs_ + kWorkPerElement);
    const int workers = tasks < 2 * threads ? 1 : ThreadsWorthUsing(work, threads);
    ParallelFor(workers, tasks, [&](int64_t task, int worker) {
      const int64_t group = task / blocks;
      const Interval block = cut[task % blocks];
      auto* im2col = reinterpret_cast<float*>(scratch + worker * BlockBytes(cut));
      Gather(geometry, images.input + group * group_channels_, block, im2col);
      Multiply(group, block, im2col, row_stride_, images, workers == 1 ? threads : 1);
    });
  }

 private:
  // Whether the windows already are evenly spaced rows of a matrix, which may overlap.
  bool ReadsInPlace(const Geometry& geometry) const {
    if (geometry.IsPointwise()) return true;
    const SlidingAxis& width = geometry.width;
    return geometry.output_lines() == 1 && geometry.height.IsPointwise() &&
           geometry.depth.IsPointwise() && groups_.size() == 1 && width.dilation == 1 &&
           width.before == 0 && width.after() == 0;
  }

  Cut Blocks(int64_t pixels, int threads) const {
    const int64_t blocks = DivideRoundingUp(pixels, most_rows_);
    return {pixels, blocks < 2 * threads ? blocks : RoundUp<int64_t>(blocks, threads), kRowStep};
  }
  size_t BlockBytes(const Cut& cut) const {
    return RoundUp(cut.longest() * row_stride_ * sizeof(float), kAlignment);
  }

  void Gather(const Geometry& geometry, const float* input, Interval block, float* im2col) const {
    const int64_t width = geometry.width.output;
    for (int64_t line = block.first / width; line * width < block.end; ++line) {
      const Interval pixels = {std::max<int64_t>(block.first - line * width, 0),
                               std::min(block.end - line * width, width)};
      loops_->gather(geometry, LineOf(geometry, input, channels_, line, pixels), group_channels_,
                     im2col, row_stride_);
      im2col += pixels.size() * row_stride_;
    }
  }

  void Multiply(int64_t group, Interval block, const float* rows, int64_t stride,
                const Images& images, int threads) const {
    const PackedMatrix& matrix = groups_[group];
    const int64_t at = block.first * outputs_ + group * matrix.columns();
    matrix.Multiply(block.size(), rows, stride, images.output + at, outputs_,
                    images.residual ? images.residual + at : nullptr, threads);
  }

  const WindowLoops* loops_;
  int64_t channels_;
  int64_t outputs_;
  int64_t group_channels_;
  int64_t depth_;
  int64_t row_stride_;
  int64_t most_rows_;
  std::vector<PackedMatrix> groups_;
};

}  // namespace

std::unique_ptr<Convolution> MakeIm2colConvolution(const Filter& filter, Isa isa) {
  return std::make_unique<Im2colConvolution>(filter, isa);
}

}  // namespace vivace
