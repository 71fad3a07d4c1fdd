#pragma once

// Kernels that combine the elements along one axis. All arrays are dense.

#include <cstdint>

#include "kernels/elementwise/reduction_loops.h"
#include "kernels/isa.h"

namespace vivace {

// Softmax, or its logarithm, over each row.
class SoftmaxKernel {
 public:
  explicit SoftmaxKernel(bool logarithm = false, Isa isa = ActiveIsa());

  // `y` may be `x`.
  void Run(const float* x, int64_t rows, int64_t columns, float* y, int threads = 1) const;

 private:
  ReductionLoops::Softmax loop_;
};

// y = (x - mean) / sqrt(variance + epsilon) * scale + offset, over each row. Unless `centred`, the
// mean is taken to be 0, which is RMS normalization.
class LayerNormKernel {
 public:
  explicit LayerNormKernel(float epsilon, bool centred = true, Isa isa = ActiveIsa());

  // `scale` and `offset` are [columns] or null. `y` may be `x`.
  void Run(const float* x, int64_t rows, int64_t columns, const float* scale, const float* offset,
           float* y, int threads = 1) const;

 private:
  ReductionLoops::Norm loop_;
  float epsilon_;
};

// The sum, mean, minimum or maximum along one axis. Over no elements: 0, NaN, and the infinities.
class ReduceKernel {
 public:
  explicit ReduceKernel(Reduction op, Isa isa = ActiveIsa());

  // From [outer, count, inner] to [outer, inner]. For the last axis, `inner` is 1.
  void Run(const float* x, int64_t outer, int64_t count, int64_t inner, float* y,
           int threads = 1) const;

 private:
  const ReductionLoops* loops_;
  Reduction op_;
};

// The position of the first largest or smallest element. NaN is never chosen over a number.
class ArgReduceKernel {
 public:
  static constexpr int64_t kLongest = 1 << 24;  // Positions are counted in floats.

  explicit ArgReduceKernel(bool largest, Isa isa = ActiveIsa());

  // From [outer, count, inner] to [outer, inner].
  void Run(const float* x, int64_t outer, int64_t count, int64_t inner, int64_t* y,
           int threads = 1) const;

 private:
  const ReductionLoops* loops_;
  float sign_;
};

}  // namespace vivace
