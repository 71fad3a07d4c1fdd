#pragma once

#include <cstdint>

namespace vivace {

enum class Reduction : uint8_t { kSum, kMean, kMax };

// All arrays are dense, and `columns` is not zero.
struct ReductionLoops {
  using Softmax = void (*)(const float* x, int64_t rows, int64_t columns, float* y);
  Softmax softmax;
  Softmax log_softmax;

  void (*layer_norm)(const float* x, int64_t rows, int64_t columns, const float* scale,
                     const float* offset, float epsilon, float* y);

  // From [outer, count, inner] to [outer, inner].
  void (*reduce)(Reduction op, const float* x, int64_t outer, int64_t count, int64_t inner,
                 float* y);
};

}  // namespace vivace
