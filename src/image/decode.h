#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/function_ref.h"
#include "vivace/shape.h"

namespace vivace {

struct DecodeOptions {
  int channels = 0;  // 1 is grey, 2 grey and alpha, 3 RGB, 4 RGBA, and 0 what the file has.
  // For a PNG: whether samples are uint16. Other formats have 8 bits, and are always uint8.
  bool wide = false;
  // For a JPEG. The defaults are TensorFlow's.
  int shrink = 1;  // 1, 2, 4 or 8.
  bool fancy_upscaling = true;
  bool accurate = false;
  bool round_inks = false;  // Whether CMYK becomes the nearest RGB, rather than the next below.
  // The top, left, height and width of the part to decode. Then no other format is taken. Colors at
  // the part's sides differ a little from those in the whole picture, as they do in TensorFlow.
  std::optional<std::array<int64_t, 4>> window;
  // For a GIF or WebP: it is refused, must be a GIF of just one frame, gives its first, or gives
  // them all along a further leading axis. Then no other format is taken.
  enum Frames : uint8_t { kNone, kOnly, kFirst, kAll } frames = kFirst;
};

// Asked once for the memory of a picture of shape (height, width, channels).
using PictureMemory = FunctionRef<std::byte*(const Shape& shape)>;

// Decodes a JPEG, PNG, BMP, GIF or WebP file, told by its content, to the samples that TensorFlow
// gives. Throws InputError for any other bytes, and where CheckPictureSize does.
void DecodePicture(std::string_view file, const DecodeOptions& options, PictureMemory memory);

// Throws InputError for more than 2^29 samples, and checks the process's limits.
void CheckPictureSize(const Shape& shape);

bool IsJpeg(std::string_view file);
bool IsPng(std::string_view file);
bool IsWebp(std::string_view file);

// Each format by itself.
void DecodeJpeg(std::string_view file, const DecodeOptions& options, PictureMemory memory);
void DecodeGif(std::string_view file, const DecodeOptions& options, PictureMemory memory);
void DecodePng(std::string_view file, const DecodeOptions& options, PictureMemory memory);
void DecodeWebp(std::string_view file, const DecodeOptions& options, PictureMemory memory);

}  // namespace vivace
