#pragma once

#include <cstdint>

#include "kernels/conv/geometry.h"
#include "kernels/conv/window_loops.h"
#include "kernels/isa.h"

namespace vivace {

// The mean or the largest of each window, leaving out the padding. The largest is NaN if any is.
class PoolKernel {
 public:
  explicit PoolKernel(bool average, Isa isa = ActiveIsa());

  void Run(const Geometry& geometry, int64_t channels, const float* input, float* output,
           int threads = 1) const;

 private:
  WindowLoops::Pool loop_;
};

}  // namespace vivace
