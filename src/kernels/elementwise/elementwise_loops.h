#pragma once

#include <cstdint>

#include "kernels/matmul/gemm_loops.h"

namespace vivace {

// A leak is a where that is not negative, and otherwise a * b. A comparison gives 0 or 1.
enum class Arithmetic : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMinimum,
  kMaximum,
  kLeak,
  kPower,
  kAtan2,
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual
};

// The outputs are dense, and clamped to [low, high].
struct ElementwiseLoops {
  using Binary = void (*)(const MatrixView& a, const MatrixView& b, int64_t rows, int64_t columns,
                          float low, float high, float* y);
  Binary (*binary_for)(Arithmetic op);

  // `scale` and `shift` repeat every `period` elements.
  void (*scale_shift)(const float* x, int64_t count, const float* scale, const float* shift,
                      int64_t period, float low, float high, float* y);

  // `a` where `condition` is not zero, and `b` elsewhere.
  void (*choose)(const float* condition, const float* a, const float* b, int64_t count, float* y);

  void (*narrow)(const double* x, int64_t count, float* y);

  // Writes the columns of `x`, [rows, columns], as the rows of `y`.
  void (*transpose)(const float* x, int64_t x_stride, int64_t rows, int64_t columns, float* y,
                    int64_t y_stride);
};

}  // namespace vivace
