#pragma once

#include <cstdint>
#include <limits>

namespace vivace {

// A matrix of floats in memory. Strides count floats; swapping them transposes it.
struct MatrixView {
  const float* data = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
};

// With this many rows, each sum is taken in the order of depth. Results are then the same bits
// however a product is cut into blocks of that many rows or more.
inline constexpr int64_t kRowsSummedInOrder = 3;

// output = clamp(bias + addend + input * weights), for a piece small enough to stay in cache.
struct GemmBlock {
  int64_t rows;
  int64_t depth;
  int64_t columns;

  // Row r starts at input_rows[r], or without those, at input + r * input_stride.
  const float* input = nullptr;
  int64_t input_stride = 0;
  const float* const* input_rows = nullptr;

  // See GemmLoops for the layouts.
  const float* weights;
  int64_t weight_stride;
  // Optional: strips as deep as these, which this thread will want next and may fetch ahead.
  const float* next_weights = nullptr;

  const float* bias = nullptr;    // Optional. Padded to whole vectors.
  const float* addend = nullptr;  // Optional. Laid out like the output, and may be the output.
  float* output;
  int64_t output_stride;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
};

struct GemmLoops {
  int lanes;
  int tile_strips;  // In the tile that suits many rows.

  // The weights are strips, `weight_stride` apart. A strip is [depth, lanes]: one vector's worth of
  // columns, padded with zeros. Tiles of any width can then be cut from the one layout.
  void (*multiply_strips)(const GemmBlock& block);

  // For so few columns that a strip would be mostly padding. The weights are columns,
  // `weight_stride` apart.
  void (*multiply_columns)(const GemmBlock& block);

  void (*pack_strips)(MatrixView from, int64_t depth, int64_t columns, float* to,
                      int64_t strip_stride);
};

}  // namespace vivace
