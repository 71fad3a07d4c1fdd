#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/convolution.h"
#include "kernels/geometry.h"

namespace vivace {

// One convolution of a block, in one call. It is left out if it has no kernel.
struct Stage {
  const Convolution* kernel = nullptr;
  Geometry geometry;
  int64_t channels = 0;
  int64_t outputs = 0;
};

// A depthwise convolution in two dimensions, with any convolution before it, a pointwise one after
// it, or both. It goes down the image in bands of lines, so that the wide tensors between them
// never leave the cache. Cheap to make.
class SeparableBlock {
 public:
  // The output is not empty.
  SeparableBlock(const Stage& expand, const Stage& depthwise, const Stage& project, int threads);

  size_t ScratchBytes() const { return workers_ * worker_bytes_; }

  // The residual is for the last stage. `scratch` is aligned to kAlignment.
  void Run(const Images& images, std::byte* scratch) const;

 private:
  Interval Band(int64_t index) const;
  Interval FreshLines(int64_t index) const;
  size_t StageScratchBytes() const;
  void Expand(int64_t index, const float* input, std::byte* scratch) const;
  void RunBands(int64_t image, Interval bands, const Images& images, std::byte* scratch) const;

  Stage expand_;
  Stage depthwise_;
  Stage project_;
  int64_t band_lines_;
  int64_t bands_;  // In an image.
  int workers_;
  int inner_threads_;
  // A worker's scratch: the lines before the depthwise stage, those after it, and the stages' own.
  size_t expanded_bytes_ = 0;
  size_t filtered_bytes_ = 0;
  size_t worker_bytes_;
};

}  // namespace vivace
