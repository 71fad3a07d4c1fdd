#pragma once

#include <string>

#include "vivace/tensor.h"

namespace vivace {

// These take (height, width, channels), and give a file. They throw InputError.

struct JpegOptions {
  int quality = 95;
  bool progressive = false;
  bool optimize_size = false;
  bool halve_chroma = true;
  bool density_per_cm = false;  // Else per inch.
  int x_density = 300;
  int y_density = 300;
  std::string xmp = {};
};
// Of uint8, grey or RGB.
std::string EncodeJpeg(const TensorView& picture, const JpegOptions& options);

// Of uint8 or uint16, with 1 to 4 channels. `compression` is zlib's level, or -1 for its default.
std::string EncodePng(const TensorView& picture, int compression = -1);

}  // namespace vivace
