#include <algorithm>
#include <vector>

#include "kernels/conv/convolution.h"
#include "kernels/conv/winograd_loops.h"
#include "kernels/dispatch.h"
#include "kernels/matmul/packed_matrix.h"
#include "kernels/split.h"

namespace vivace {
namespace {

constexpr int64_t kLineFloats = kAlignment / sizeof(float);
constexpr int64_t kTileStep = 12;
constexpr int64_t kFewestTiles = 4;
constexpr int64_t kSmallWeights = 16 << 10;

// The axis as tiles see it: a window of four that moves by two.
SlidingAxis InputTiles(const SlidingAxis& axis) {
  return {axis.input, DivideRoundingUp<int64_t>(axis.output, 2), 4, 2, 1, axis.before};
}
SlidingAxis OutputTiles(const SlidingAxis& axis) {
  return {axis.output, DivideRoundingUp<int64_t>(axis.output, 2), 2, 2, 1, 0};
}

// Calls `visit(i, tile)` for a run of tiles, which are numbered over images, rows and columns.
template <typename Visit>
void ForEachTile(const SlidingAxis& height, const SlidingAxis& width, int64_t channels,
                 Interval tiles, int threads, const Visit& visit) {
  const int64_t line_size = width.input * channels;
  const int64_t work = tiles.size() * channels * kWinogradPlanes * kWorkPerElement;
  ForEachShare(tiles.size(), 1, static_cast<double>(work), threads, [&](Interval part, int) {
    for (int64_t i = part.first; i < part.end;) {
      const int64_t band = (tiles.first + i) / width.output;
      const int64_t y = band % height.output;
      const int64_t line = band / height.output * height.input + height.InputAt(y);
      const Interval rows = height.TapsInside(y);
      for (int64_t x = (tiles.first + i) % width.output; x < width.output && i < part.end;
           ++x, ++i) {
        visit(i, WinogradTile{line * line_size + width.InputAt(x) * channels, line_size, channels,
                              rows, width.TapsInside(x)});
      }
    }
  });
}

class WinogradConvolution final : public Convolution {
 public:
  WinogradConvolution(const Filter& filter, Isa isa)
      : loops_(&LoopsFor<WinogradLoops>(isa)),
        epilogue_(filter.activation, isa),
        channels_(filter.channels),
        outputs_(filter.outputs),
        bias_(PaddedCopy(filter.bias, outputs_)),
        taps_(filter.owner, filter.weights) {
    const int64_t count = channels_ * outputs_;
    const Buffer planes(kWinogradPlanes * count * sizeof(float));
    loops_->transform_filter(filter.weights, count, planes.as<float>());
    for (int i = 0; i < kWinogradPlanes; ++i) {
      matrices_.emplace_back(MatrixView{planes.as<float>() + i * count, outputs_, 1}, channels_,
                             outputs_, nullptr, Activation(), isa);
    }
    // Small weights share the second-level cache with a block. Larger ones come from beyond it for
    // each block, so they need more tiles to pay for the trip.
    most_tiles_ = (count <= 4 << 10 ? 1 : count <= kSmallWeights ? 2 : 5) * kTileStep;
  }

  std::string_view name() const override { return "Winograd convolution"; }

  size_t ScratchBytes(const Geometry& geometry, int threads) const override {
    return threads * BlockFloats(Blocks(geometry, threads).longest()) * sizeof(float);
  }

  void Run(const Geometry& geometry, const Images& images, std::byte* scratch,
           int threads) const override {
    const int64_t tiles = TileCount(geometry);
    const Cut blocks = Blocks(geometry, threads);
    const double work =
        static_cast<double>(tiles) * kWinogradPlanes * (channels_ + kWorkPerElement) * outputs_;
    threads = ThreadsWorthUsing(work, threads);
    // Threads take whole blocks if there are enough to go round, and otherwise share each one.
    const int workers = blocks.parts() < (HasSmallWeights() ? 1 : 2) * threads ? 1 : threads;
    ParallelFor(workers, blocks.parts(), [&](int64_t i, int worker) {
      RunBlock(geometry, images, blocks[i],
               reinterpret_cast<float*>(scratch) + worker * BlockFloats(blocks.longest()),
               workers == 1 ? threads : 1);
    });
  }

 private:
  static int64_t TileCount(const Geometry& geometry) {
    return geometry.batch * OutputTiles(geometry.height).output *
           OutputTiles(geometry.width).output;
  }
  bool HasSmallWeights() const { return channels_ * outputs_ <= kSmallWeights; }
  Cut Blocks(const Geometry& geometry, int threads) const {
    const int64_t tiles = TileCount(geometry);
    const int64_t blocks = DivideRoundingUp(tiles, most_tiles_);
    return {tiles, HasSmallWeights() ? RoundUp<int64_t>(blocks, threads) : blocks, kFewestTiles};
  }
  // An odd number of cache lines, so that the planes fall in different cache sets.
  static int64_t PlaneStride(int64_t floats) {
    return (DivideRoundingUp(floats, kLineFloats) | 1) * kLineFloats;
  }
  int64_t BlockFloats(int64_t tiles) const {
    return kWinogradPlanes * (PlaneStride(tiles * channels_) + PlaneStride(tiles * outputs_));
  }

  void RunBlock(const Geometry& geometry, const Images& images, Interval tiles, float* inputs,
                int threads) const {
    const int64_t input_stride = PlaneStride(tiles.size() * channels_);
    const int64_t sum_stride = PlaneStride(tiles.size() * outputs_);
    float* sums = inputs + kWinogradPlanes * input_stride;
    ForEachTile(InputTiles(geometry.height), InputTiles(geometry.width), channels_, tiles, threads,
                [&](int64_t i, const WinogradTile& tile) {
                  loops_->transform_input(tile, images.input, inputs + i * channels_, input_stride);
                });
    ParallelFor(threads, kWinogradPlanes, [&](int64_t plane, int) {
      matrices_[plane].Multiply(tiles.size(), inputs + plane * input_stride, channels_,
                                sums + plane * sum_stride, outputs_);
    });
    const WinogradOutput to = {bias_.as<float>(), images.residual, images.output, epilogue_.low(),
                               epilogue_.high()};
    ForEachTile(OutputTiles(geometry.height), OutputTiles(geometry.width), outputs_, tiles, threads,
                [&](int64_t i, const WinogradTile& tile) {
                  if (!loops_->transform_output(tile, sums + i * outputs_, sum_stride, to)) {
                    SumPlainly(geometry, images.input, tiles.first + i, tile, to);
                  }
                  epilogue_.Finish(to.output + tile.corner, tile.rows.size(),
                                   tile.columns.size() * outputs_, tile.line_size);
                });
  }

  // The transforms subtract, which makes NaN of an infinity and may overflow on a huge input, where
  // a plain sum does neither.
  void SumPlainly(const Geometry& geometry, const float* input, int64_t number,
                  const WinogradTile& tile, const WinogradOutput& to) const {
    ForEachTile(InputTiles(geometry.height), InputTiles(geometry.width), channels_,
                {number, number + 1}, 1, [&](int64_t, const WinogradTile& window) {
                  loops_->sum_plainly(window, input, taps_.get(), tile, to);
                });
  }

  const WinogradLoops* loops_;
  Epilogue epilogue_;
  int64_t channels_;
  int64_t outputs_;
  int64_t most_tiles_;
  Buffer bias_;
  std::shared_ptr<const float> taps_;
  std::vector<PackedMatrix> matrices_;
};

}  // namespace

std::unique_ptr<Convolution> MakeWinogradConvolution(const Filter& filter, Isa isa) {
  return std::make_unique<WinogradConvolution>(filter, isa);
}

}  // namespace vivace
