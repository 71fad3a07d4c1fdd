#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace vivace {

// Pictures as Keras's load_img gives them, which is as Pillow does. TensorFlow's ops differ in
// many details, and are in decode.h and resample.h.

struct Photo {
  Photo() = default;
  // All zeros. Throws InputError for a size that no picture may have.
  Photo(int64_t height, int64_t width, int channels, int white = 255);

  uint16_t* at(int64_t y, int64_t x) { return &samples[(y * width + x) * channels]; }
  const uint16_t* at(int64_t y, int64_t x) const { return &samples[(y * width + x) * channels]; }

  int64_t height = 0;
  int64_t width = 0;
  int channels = 0;  // 1 is grey, 2 grey and alpha, 3 RGB, and 4 RGBA.
  int white = 255;   // 65535 for a grey PNG of 16 bits that is read as grey.
  std::vector<uint16_t> samples;
};

// A JPEG, PNG, BMP, GIF or WebP file, told by its content. An animation gives its first frame. With
// `upright`, the picture is turned as its EXIF data says, which load_img does not do. Throws
// InputError.
Photo ReadPhoto(std::string_view file, int channels, bool upright = true);

enum class Interpolation : uint8_t { kNearest, kBox, kBilinear, kHamming, kBicubic, kLanczos };

Photo Resized(Photo photo, int64_t height, int64_t width, Interpolation method);

// The parts of ReadPhoto. The first two give RGBA, and may also throw FormatError.
Photo ReadBmp(std::string_view file);
Photo ReadFirstGifFrame(std::string_view file);
// From 1, for upright, to 8. It is also 1 if the data is absent or damaged.
int ExifOrientation(std::string_view file);

}  // namespace vivace
