#include "kernels/elementwise/group_norm.h"

#include <cmath>

#include "base/memory.h"
#include "kernels/dispatch.h"
#include "kernels/split.h"

namespace vivace {
namespace {

// So many pixels are summed in single precision, and those sums in double.
constexpr int64_t kBlockPixels = 128;

size_t ImageBytes(const GroupNormKernel::Sizes& sizes) {
  const int64_t rows = 2 + DivideRoundingUp(sizes.pixels, kBlockPixels);
  return RoundUp(rows * sizes.channels * sizeof(float), kAlignment);
}

}  // namespace

GroupNormKernel::GroupNormKernel(double epsilon, const Activation& activation, Isa isa)
    : loops_(&LoopsFor<ReductionLoops>(isa)),
      activator_(activation, isa),
      activates_(activation.kind != Activation::kLinear),
      epsilon_(epsilon) {}

size_t GroupNormKernel::ScratchBytes(const Sizes& sizes, int threads) {
  return threads * ImageBytes(sizes);
}

// Threads take whole images if there are enough to go round, and otherwise share each one.
void GroupNormKernel::Run(const Sizes& sizes, const float* x, const float* scale,
                          const float* offset, float* y, std::byte* scratch, int threads) const {
  const int64_t size = sizes.pixels * sizes.channels;
  threads = ThreadsWorthUsing(2.0 * kWorkPerElement * sizes.images * size, threads);
  const int workers = sizes.images < threads ? 1 : threads;
  ParallelFor(workers, sizes.images, [&](int64_t image, int worker) {
    RunImage(sizes, x + image * size, scale, offset, y + image * size,
             reinterpret_cast<float*>(scratch + worker * ImageBytes(sizes)),
             workers == 1 ? threads : 1);
  });
}

void GroupNormKernel::RunImage(const Sizes& sizes, const float* x, const float* scale,
                               const float* offset, float* y, float* scratch, int threads) const {
  const int64_t channels = sizes.channels;
  const int64_t blocks = DivideRoundingUp(sizes.pixels, kBlockPixels);
  float* const means = scratch;
  float* const factors = means + channels;
  float* const sums = factors + channels;
  const auto for_each_block = [&](const auto& run) {
    ParallelFor(threads, blocks, [&](int64_t block, int) {
      run(block * kBlockPixels * channels,
          std::min(kBlockPixels, sizes.pixels - block * kBlockPixels), sums + block * channels);
    });
  };
  const auto mean_of_sums = [&](int64_t first) {
    double total = 0;
    for (const float* row = sums + first; row < sums + blocks * channels; row += channels) {
      for (int64_t i = 0; i < sizes.group; ++i) total += row[i];
    }
    return total / static_cast<double>(sizes.pixels * sizes.group);
  };

  for_each_block([&](int64_t at, int64_t rows, float* to) {
    loops_->reduce(Reduction::kSum, x + at, 1, rows, channels, to);
  });
  for (int64_t first = 0; first < channels; first += sizes.group) {
    std::fill_n(means + first, sizes.group, static_cast<float>(mean_of_sums(first)));
  }
  for_each_block([&](int64_t at, int64_t rows, float* to) {
    loops_->squared_deviations(x + at, rows, channels, means, to);
  });
  for (int64_t first = 0; first < channels; first += sizes.group) {
    const double factor = 1 / std::sqrt(mean_of_sums(first) + epsilon_);
    for (int64_t i = first; i < first + sizes.group; ++i) {
      factors[i] = static_cast<float>(scale ? factor * scale[i] : factor);
    }
  }
  for_each_block([&](int64_t at, int64_t rows, float*) {
    loops_->rescale(x + at, rows, channels, means, factors, offset, y + at);
    if (activates_) activator_.Activate(y + at, rows * channels, y + at);
  });
}

}  // namespace vivace
