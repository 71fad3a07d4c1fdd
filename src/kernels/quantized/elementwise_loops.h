#pragma once

#include <cstdint>

#include "kernels/quantized/bytes.h"

namespace vivace {

// y = a * a_scale + b * b_scale + offset; or as a product, y = a * b * a_scale + offset.
struct ByteArithmetic {
  bool product = false;
  ByteCoding a;
  ByteCoding b;
  float a_scale = 1;
  float b_scale = 1;
  float offset = 0;
  ByteRange range;
};

// A matrix of bytes. The column stride is 1, or 0 to broadcast.
struct ByteMatrix {
  const uint8_t* data;
  int64_t row_stride;
  int64_t column_stride;
};

// `count` windows, `step` bytes apart, of `rows` by `columns` pixels. Each gives one pixel of `y`.
struct ByteWindows {
  const uint8_t* x;
  int64_t count;
  int64_t step;
  int64_t rows;
  int64_t row_stride;
  int64_t columns;
  int64_t channels;
  uint8_t* y;
};

struct ByteElementwiseLoops {
  void (*quantize)(const float* x, int64_t count, float scale, ByteCoding coding, uint8_t* y);
  void (*dequantize)(const uint8_t* x, int64_t count, float scale, ByteCoding coding, float* y);
  void (*look_up)(const uint8_t* x, int64_t count, const uint8_t* table, uint8_t* y);
  void (*combine)(const ByteArithmetic& op, ByteMatrix a, ByteMatrix b, int64_t rows,
                  int64_t columns, uint8_t* y);
  // y = a * a_weight + b * b_weight + offset.
  void (*blend)(const float* a, float a_weight, const float* b, float b_weight, float offset,
                int64_t count, ByteRange range, uint8_t* y);
  // y = sum * scale + offset.
  void (*sum_windows)(const ByteWindows& windows, ByteCoding coding, float scale, float offset,
                      ByteRange range);
  void (*max_windows)(const ByteWindows& windows, ByteCoding coding);
  // The place of the first largest byte in each row.
  void (*arg_max)(const uint8_t* x, int64_t rows, int64_t columns, ByteCoding coding, int64_t* y);
};

}  // namespace vivace
