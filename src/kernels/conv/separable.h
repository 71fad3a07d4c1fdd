#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/conv/convolution.h"
#include "kernels/conv/geometry.h"
#include "kernels/split.h"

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
  void CutIntoBands(int threads);

  Interval FreshLines(int64_t index, bool continues) const;
  size_t StageScratchBytes() const;
  const float* Expand(int64_t task, const float* input, std::byte* scratch) const;
  void RunBand(int64_t task, const Images& images, std::byte* scratch) const;

  Stage expand_;
  Stage depthwise_;
  Stage project_;
  Cut bands_{1, 1, 1};  // The lines of an image's output.
  int64_t expanded_lines_ = 0;
  int workers_;
  int inner_threads_;
  // A worker's scratch: its progress, the lines before the depthwise stage, those
  // after it, and the stages' own.
  size_t expanded_bytes_ = 0;
  size_t filtered_bytes_ = 0;
  size_t worker_bytes_;
};

}  // namespace vivace
