#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "vivace/tensor.h"

namespace vivace {

// A picture as cameras and screens give it, with a byte for each channel.
struct Pixels {
  std::span<const uint8_t> bytes;
  int64_t width = 0;
  int64_t height = 0;
  int64_t stride = 0;  // Bytes from row to row.
  int channels = 3;    // A fourth is ignored.
  bool blue_first = false;
};

// Resizes the picture bilinearly, as tf.image.resize does, and writes value * scale + offset of its
// red, green and blue to `target`: uint8, int8 or float32, of shape ([1,] height, width, 3).
// Allocates nothing. Throws InputError if either does not fit.
void WritePixels(const Pixels& pixels, float scale, float offset, const TensorView& target);

}  // namespace vivace
