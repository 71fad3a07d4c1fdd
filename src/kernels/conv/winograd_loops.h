#pragma once

#include <cstdint>

#include "kernels/conv/geometry.h"

namespace vivace {

// Winograd's F(2 x 2, 3 x 3) makes a tile of 2 by 2 outputs from 4 by 4 inputs with 16 products
// instead of 36. Each product has a plane of memory, and a tile has its channels in each plane.
inline constexpr int kWinogradPlanes = 16;

// A tile of an image.
struct WinogradTile {
  int64_t corner;  // In floats from the start of the tensor. It may lie in the padding.
  int64_t line_size;
  int64_t channels;
  Interval rows;  // Those of the tile that are inside the image.
  Interval columns;
};

// output = clamp(tile + bias + addend), where the last two are optional.
struct WinogradOutput {
  const float* bias;
  const float* addend;
  float* output;
  float low;
  float high;
};

struct WinogradLoops {
  // From nine taps of `count` floats each.
  void (*transform_filter)(const float* taps, int64_t count, float* planes);
  void (*transform_input)(const WinogradTile& tile, const float* input, float* planes,
                          int64_t plane_stride);
  // Returns whether every sum was finite.
  bool (*transform_output)(const WinogradTile& tile, const float* planes, int64_t plane_stride,
                           const WinogradOutput& to);
  // The same outputs as plain sums, from the tile's inputs and the filter's nine taps.
  void (*sum_plainly)(const WinogradTile& window, const float* input, const float* taps,
                      const WinogradTile& tile, const WinogradOutput& to);
};

}  // namespace vivace
