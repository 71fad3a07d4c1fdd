#pragma once

#include <cstdint>

namespace vivace {

enum class Reduction : uint8_t { kSum, kMean, kMin, kMax };

// All arrays are dense, and `columns` is not zero.
struct ReductionLoops {
  using Softmax = void (*)(const float* x, int64_t rows, int64_t columns, float* y);
  Softmax softmax;
  Softmax log_softmax;

  using Norm = void (*)(const float* x, int64_t rows, int64_t columns, const float* scale,
                        const float* offset, float epsilon, float* y);
  Norm layer_norm;
  Norm rms_norm;

  // For each column, the sum of the squares of x - mean.
  void (*squared_deviations)(const float* x, int64_t rows, int64_t columns, const float* means,
                             float* y);
  // (x - mean) * factor + offset, with one of each for a column. `offsets` may be null.
  void (*rescale)(const float* x, int64_t rows, int64_t columns, const float* means,
                  const float* factors, const float* offsets, float* y);

  // From [outer, count, inner] to [outer, inner].
  void (*reduce)(Reduction op, const float* x, int64_t outer, int64_t count, int64_t inner,
                 float* y);
  // The same, to the first position of the largest sign * x.
  void (*find_largest)(float sign, const float* x, int64_t outer, int64_t count, int64_t inner,
                       int64_t* y);
};

}  // namespace vivace
