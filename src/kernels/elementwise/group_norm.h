#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/activator.h"
#include "kernels/elementwise/reduction_loops.h"

namespace vivace {

// y = activation((x - mean) / sqrt(variance + epsilon) * scale + offset), with the mean and the
// variance taken over the pixels of an image and a group of neighbouring channels.
class GroupNormKernel {
 public:
  // `x` and `y` are [images, pixels, channels]. No size is zero.
  struct Sizes {
    int64_t images;
    int64_t pixels;
    int64_t channels;
    int64_t group;  // How many channels each has.
  };

  GroupNormKernel(double epsilon, const Activation& activation, Isa isa = ActiveIsa());

  static size_t ScratchBytes(const Sizes& sizes, int threads);
  // `scale` and `offset` are [channels] or null.
  void Run(const Sizes& sizes, const float* x, const float* scale, const float* offset, float* y,
           std::byte* scratch, int threads) const;

 private:
  void RunImage(const Sizes& sizes, const float* x, const float* scale, const float* offset,
                float* y, float* scratch, int threads) const;

  const ReductionLoops* loops_;
  Activator activator_;
  bool activates_;
  double epsilon_;
};

}  // namespace vivace
