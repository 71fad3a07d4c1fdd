#include "image/decode.h"

#include <algorithm>
#include <cstdlib>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "base/limits.h"

namespace vivace {
namespace {

// Uncompressed, with the rows padded to four bytes, and from the bottom up unless the height is
// negative. As in TensorFlow, one of 8 bits is taken to be grey.
void DecodeBmp(std::string_view file, int wanted, PictureMemory memory) try {
  ByteReader reader(file, "the BMP file");
  reader.Seek(10);
  const auto start = reader.Read<uint32_t>();
  reader.Seek(18);
  const int64_t width = reader.Read<int32_t>();
  const int64_t signed_height = reader.Read<int32_t>();
  reader.Seek(28);
  const int stored = reader.Read<uint16_t>() / 8;
  const int channels = wanted > 0 ? wanted : stored;
  const int64_t height = std::abs(signed_height);
  const int64_t row_size = (width * stored + 3) / 4 * 4;
  if (width <= 0 || stored < 1 || stored == 2 || stored > 4 || channels == 2 ||
      channels < std::min(stored, 3)) {
    Fail<InputError>("a BMP file of {} channels cannot be decoded to {}", stored, channels);
  }
  reader.Seek(start);
  const char* rows = reader.Take(ElementCount({height, row_size})).data();
  auto* out = reinterpret_cast<char*>(memory({height, width, channels}));
  for (int64_t y = 0; y < height; ++y) {
    const char* pixel = rows + (signed_height < 0 ? y : height - 1 - y) * row_size;
    for (int64_t x = 0; x < width; ++x, pixel += stored) {
      for (int c = 0; c < std::min(channels, 3); ++c) *out++ = pixel[stored == 1 ? 0 : 2 - c];
      if (channels == 4) *out++ = stored == 4 ? pixel[3] : '\xff';
    }
  }
} catch (const FormatError& error) {
  throw InputError(error.what());
}

}  // namespace

bool IsJpeg(std::string_view file) { return file.starts_with("\xff\xd8\xff"); }
bool IsPng(std::string_view file) { return file.starts_with("\x89PNG\r\n\x1a\n"); }

void CheckPictureSize(const Shape& shape) {
  constexpr int64_t kMostSamples = int64_t{1} << 29;
  if (ElementCount(shape) > kMostSamples) Fail<InputError>("a picture of {} is too large", shape);
  CheckUnpackedSize(ElementCount(shape));
}

void DecodePicture(std::string_view file, const DecodeOptions& options, PictureMemory memory) {
  const auto checked = [&](const Shape& shape) {
    CheckPictureSize(shape);
    return memory(shape);
  };
  if (options.window) return DecodeJpeg(file, options, checked);
  if (IsWebp(file)) return DecodeWebp(file, options, checked);
  if (file.starts_with("GIF8")) return DecodeGif(file, options, checked);
  if (options.frames == DecodeOptions::kAll) {
    Fail<InputError>("the bytes {} do not start a GIF or WebP file", Quote(file.substr(0, 8)));
  }
  if (IsJpeg(file)) return DecodeJpeg(file, options, checked);
  if (IsPng(file)) return DecodePng(file, options, checked);
  if (file.starts_with("BM")) return DecodeBmp(file, options.channels, checked);
  Fail<InputError>("the bytes {} do not start a JPEG, PNG, BMP, GIF or WebP file",
                   Quote(file.substr(0, 8)));
}

}  // namespace vivace
