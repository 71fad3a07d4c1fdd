// Where each format keeps its EXIF data, and the orientation in that.

#include <algorithm>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "image/decode.h"
#include "image/photo.h"

namespace vivace {
namespace {

constexpr std::string_view kExifMark("Exif\0\0", 6);

uint32_t ReadNumber(ByteReader& reader, int size, bool big_endian = true) {
  if (!big_endian) return static_cast<uint32_t>(reader.ReadUnsigned(size));
  uint32_t number = 0;
  for (const char byte : reader.Take(size)) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

std::string_view ExifOfJpeg(ByteReader& reader) {
  constexpr uint8_t kApp1 = 0xe1;
  constexpr uint8_t kStartOfScan = 0xda;
  for (reader.Seek(2); reader.Read<uint8_t>() == 0xff;) {
    auto marker = reader.Read<uint8_t>();
    while (marker == 0xff) marker = reader.Read<uint8_t>();
    if (marker == kStartOfScan) break;
    const std::string_view segment = reader.Take(std::max(ReadNumber(reader, 2), 2U) - 2);
    if (marker == kApp1 && segment.starts_with(kExifMark)) return segment;
  }
  return {};
}

std::string_view ExifOfPng(ByteReader& reader) {
  for (reader.Seek(8); !reader.done(); reader.Skip(4)) {
    const uint32_t size = ReadNumber(reader, 4);
    const std::string_view kind = reader.Take(4);
    const std::string_view chunk = reader.Take(size);
    if (kind == "eXIf") return chunk;
  }
  return {};
}

std::string_view ExifOfWebp(ByteReader& reader) {
  for (reader.Seek(12); !reader.done(); reader.Skip(reader.position() % 2)) {
    const std::string_view kind = reader.Take(4);
    const std::string_view chunk = reader.Take(reader.Read<uint32_t>());
    if (kind == "EXIF") return chunk;
  }
  return {};
}

// The data is a TIFF file, whose first directory has entries of 12 bytes.
int OrientationIn(std::string_view exif) {
  constexpr uint32_t kOrientation = 0x112;
  constexpr uint32_t kLong = 4;
  if (exif.starts_with(kExifMark)) exif.remove_prefix(kExifMark.size());
  ByteReader reader(exif, "the EXIF data");
  const auto next = [&](int size) { return ReadNumber(reader, size, exif.starts_with("MM")); };
  reader.Seek(4);
  reader.Seek(next(4));
  for (uint32_t entries = next(2); entries > 0; --entries, reader.Skip(4)) {
    const uint32_t tag = next(2);
    const uint32_t type = next(2);
    reader.Skip(4);
    if (tag != kOrientation) continue;
    const uint32_t value = next(type == kLong ? 4 : 2);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

}  // namespace

int ExifOrientation(std::string_view file) try {
  ByteReader reader(file, "the picture");
  const std::string_view exif = IsJpeg(file)   ? ExifOfJpeg(reader)
                                : IsPng(file)  ? ExifOfPng(reader)
                                : IsWebp(file) ? ExifOfWebp(reader)
                                               : std::string_view();
  return exif.empty() ? 1 : OrientationIn(exif);
} catch (const FormatError&) {
  return 1;
}

}  // namespace vivace
