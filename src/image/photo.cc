#include "image/photo.h"

#include <algorithm>

#include "base/fail.h"
#include "image/decode.h"

namespace vivace {
namespace {

// By the depth and the color type in its header.
bool IsDeepGreyPng(std::string_view file) {
  return IsPng(file) && file.size() > 25 && file[24] == 16 && file[25] == 0;
}

// In whichever channels the decoder has at hand.
Photo Decoded(std::string_view file) try {
  if (file.starts_with("BM")) return ReadBmp(file);
  if (file.starts_with("GIF8")) return ReadFirstGifFrame(file);
  const bool deep = IsDeepGreyPng(file);
  const DecodeOptions options = {
      .channels = IsPng(file) && !deep ? 4 : 0, .wide = deep, .accurate = true, .round_inks = true};
  Photo photo;
  std::vector<uint8_t> narrow;
  DecodePicture(file, options, [&](const Shape& shape) {
    photo = Photo(shape[0], shape[1], static_cast<int>(shape[2]), deep ? 65535 : 255);
    if (deep) return reinterpret_cast<std::byte*>(photo.samples.data());
    narrow.resize(photo.samples.size());
    return reinterpret_cast<std::byte*>(narrow.data());
  });
  std::ranges::copy(narrow, photo.samples.begin());
  return photo;
} catch (const FormatError& error) {
  throw InputError(error.what());
}

// Alpha is dropped, not blended. Grey is the luma of ITU-R 601, in 16-bit fixed point.
Photo WithChannels(Photo from, int channels) {
  if (from.channels == channels) return from;
  Photo to(from.height, from.width, channels);
  const int step = from.channels >= 3 ? 1 : 0;
  const uint16_t* in = from.samples.data();
  for (auto out = to.samples.begin(); out != to.samples.end(); in += from.channels) {
    // Pillow clips deep grey, rather than scale it.
    const auto color = [&](int c) { return std::min<uint16_t>(in[c * step], 255); };
    if (channels >= 3) {
      for (int c = 0; c < 3; ++c) *out++ = color(c);
    } else {
      *out++ = (19595 * color(0) + 38470 * color(1) + 7471 * color(2) + (1 << 15)) >> 16;
    }
    if (channels % 2 == 0) *out++ = from.channels == 4 ? in[3] : 255;
  }
  return to;
}

Photo Turned(Photo from, int orientation) {
  if (orientation == 1) return from;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Photo to(transposed ? from.width : from.height, transposed ? from.height : from.width,
           from.channels, from.white);
  for (int64_t y = 0; y < from.height; ++y) {
    for (int64_t x = 0; x < from.width; ++x) {
      std::copy_n(
          from.at(from_bottom ? from.height - 1 - y : y, from_right ? from.width - 1 - x : x),
          from.channels, transposed ? to.at(x, y) : to.at(y, x));
    }
  }
  return to;
}

}  // namespace

Photo::Photo(int64_t height, int64_t width, int channels, int white)
    : height(height), width(width), channels(channels), white(white) {
  if (height < 1 || width < 1) Fail<InputError>("the picture is {} by {}", width, height);
  CheckPictureSize({height, width, channels});
  samples.resize(height * width * channels);
}

Photo ReadPhoto(std::string_view file, int channels, bool upright) {
  return Turned(WithChannels(Decoded(file), channels), upright ? ExifOrientation(file) : 1);
}

}  // namespace vivace
