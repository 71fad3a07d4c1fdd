#pragma once

#include <cstdint>

#include "kernels/conv/geometry.h"
#include "kernels/quantized/elementwise_loops.h"

namespace vivace {

// The 8-bit kernels that have no weights to pack. All arrays are dense.
class ByteKernels {
 public:
  // A window of AveragePool, and a row of ArgMax, has at most this many elements.
  static constexpr int64_t kLongest = 1 << 23;

  explicit ByteKernels(Isa isa = ActiveIsa());

  // round(x / scale) + zero, saturated. Ties go to even, and NaN to the zero point.
  void Quantize(const float* x, int64_t count, float scale, ByteCoding coding, uint8_t* y,
                int threads = 1) const;
  void Dequantize(const uint8_t* x, int64_t count, float scale, ByteCoding coding, float* y,
                  int threads = 1) const;
  // `table` has 256 entries.
  void LookUp(const uint8_t* x, int64_t count, const uint8_t* table, uint8_t* y,
              int threads = 1) const;
  // `y` is [rows, columns].
  void Combine(const ByteArithmetic& op, ByteMatrix a, ByteMatrix b, int64_t rows, int64_t columns,
               uint8_t* y, int threads = 1) const;
  // y = a * a_weight + b * b_weight + offset.
  void Blend(const float* a, float a_weight, const float* b, float b_weight, float offset,
             int64_t count, ByteRange range, uint8_t* y) const {
    loops_->blend(a, a_weight, b, b_weight, offset, count, range, y);
  }

  // Pools over height and width, with no dilation. Padding takes no part, and each window must
  // cover some of the input. The average is y = mean * scale + offset.
  void AveragePool(const Geometry& geometry, int64_t channels, const uint8_t* x, ByteCoding coding,
                   float scale, float offset, ByteRange range, uint8_t* y, int threads = 1) const;
  void MaxPool(const Geometry& geometry, int64_t channels, const uint8_t* x, ByteCoding coding,
               uint8_t* y, int threads = 1) const;

  // The place of the first largest byte in each row.
  void ArgMax(const uint8_t* x, int64_t rows, int64_t columns, ByteCoding coding, int64_t* y,
              int threads = 1) const;

 private:
  const ByteElementwiseLoops* loops_;
};

}  // namespace vivace
