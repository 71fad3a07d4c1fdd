// BMP files of every usual kind: with a palette, run lengths or bit fields.

#include <array>
#include <cstdlib>
#include <cstring>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "image/photo.h"

namespace vivace {
namespace {

enum Compression : uint8_t { kPlain, kRuns8, kRuns4, kBitFields };
constexpr uint32_t kFileHeaderSize = 14;
constexpr uint32_t kCoreHeaderSize = 12;  // That of OS/2.

struct Header {
  int64_t start = 0;  // Of the pixels.
  int64_t width = 0;
  int64_t height = 0;
  bool top_down = false;
  int bits = 0;
  uint32_t compression = kPlain;
  std::array<uint32_t, 4> masks = {0xff0000, 0xff00, 0xff, 0};  // Red, green, blue and alpha.
  std::vector<uint32_t> palette;                                // Pixels under those masks.
};

Header ReadHeader(ByteReader& reader) {
  Header header;
  reader.Seek(10);
  header.start = reader.Read<uint32_t>();
  const uint64_t size = reader.Read<uint32_t>();
  const bool core = size == kCoreHeaderSize;
  header.width = core ? reader.Read<uint16_t>() : reader.Read<int32_t>();
  const int64_t height = core ? reader.Read<uint16_t>() : reader.Read<int32_t>();
  header.height = std::abs(height);
  header.top_down = height < 0;
  reader.Skip(2);
  const int bits = header.bits = reader.Read<uint16_t>();
  uint32_t colors = 0;
  if (!core) {
    header.compression = reader.Read<uint32_t>();
    reader.Skip(12);
    colors = reader.Read<uint32_t>();
    reader.Skip(4);
  }
  const uint32_t kind = header.compression;
  const bool indexed = bits == 1 || bits == 4 || bits == 8;
  const bool direct = bits == 16 || bits == 24 || bits == 32;
  if (!(kind == kPlain && (indexed || direct)) && !(kind == kRuns8 && bits == 8) &&
      !(kind == kRuns4 && bits == 4) && !(kind == kBitFields && direct)) {
    Fail<InputError>("a BMP file of {} bits with compression {} cannot be decoded", bits, kind);
  }
  if (bits == 16) header.masks = {0x7c00, 0x3e0, 0x1f, 0};
  if (kind == kBitFields) {
    for (int c = 0; c < (size >= 56 ? 4 : 3); ++c) header.masks[c] = reader.Read<uint32_t>();
    if (header.masks[0] == 0) header.masks = {0xff0000, 0xff00, 0xff, 0xff000000};
  }
  if (!indexed) return header;

  reader.Seek(kFileHeaderSize + size);
  const bool counts_palette = header.start > static_cast<int64_t>(reader.position());
  header.palette.resize(size_t{1} << bits);
  for (size_t i = 0; i < header.palette.size() && (colors == 0 || i < colors); ++i) {
    header.palette[i] = static_cast<uint32_t>(reader.ReadUnsigned(core ? 3 : 4));
  }
  if (!counts_palette) header.start = static_cast<int64_t>(reader.position());
  return header;
}

// `row` counts in the file's order.
void Put(const Header& header, int64_t row, int64_t x, uint32_t pixel, Photo& photo) {
  if (row >= header.height || x >= header.width) return;
  if (!header.palette.empty()) pixel = header.palette[pixel];
  uint16_t* out = photo.at(header.top_down ? row : header.height - 1 - row, x);
  for (const uint32_t mask : header.masks) {
    *out++ = mask == 0 ? 255 : uint64_t{pixel & mask} * 255 / mask;
  }
}

// Pixel `i` of those that are packed in `bytes`. Those within a byte start at its top.
uint32_t PixelAt(std::string_view bytes, int64_t i, int bits) {
  uint32_t pixel = 0;
  std::memcpy(&pixel, &bytes[i * bits / 8], (bits + 7) / 8);
  return bits >= 8 ? pixel : pixel >> (8 - bits - i * bits % 8) & ((1U << bits) - 1);
}

void ReadRuns(const Header& header, ByteReader& reader, Photo& photo) {
  enum Escape : uint8_t { kEndOfRow, kEndOfPicture, kJump };
  for (int64_t i = 0; i < header.height * header.width; ++i) {
    Put(header, i / header.width, i % header.width, 0, photo);
  }
  for (int64_t row = 0, x = 0; row < header.height;) {
    if (reader.done() && row + 1 == header.height && x >= header.width) return;
    if (const int count = reader.Read<uint8_t>(); count > 0) {
      const std::string_view byte = reader.Take(1);
      for (int i = 0; i < count; ++i) {
        Put(header, row, x++, PixelAt(byte, i % (8 / header.bits), header.bits), photo);
      }
    } else if (const int code = reader.Read<uint8_t>(); code == kEndOfRow) {
      ++row;
      x = 0;
    } else if (code == kEndOfPicture) {
      return;
    } else if (code == kJump) {
      x += reader.Read<uint8_t>();
      row += reader.Read<uint8_t>();
    } else {
      const std::string_view bytes = reader.Take((code * header.bits + 15) / 16 * uint64_t{2});
      for (int i = 0; i < code; ++i) Put(header, row, x++, PixelAt(bytes, i, header.bits), photo);
    }
  }
}

}  // namespace

Photo ReadBmp(std::string_view file) {
  ByteReader reader(file, "the BMP file");
  const Header header = ReadHeader(reader);
  Photo photo(header.height, header.width, 4);
  reader.Seek(header.start);
  if (header.compression == kRuns8 || header.compression == kRuns4) {
    ReadRuns(header, reader, photo);
    return photo;
  }
  const int64_t row_size = (header.width * header.bits + 7) / 8;
  for (int64_t row = 0; row < header.height; ++row) {
    if (row > 0) reader.Skip(-row_size & 3);
    const std::string_view bytes = reader.Take(row_size);
    for (int64_t x = 0; x < header.width; ++x) {
      Put(header, row, x, PixelAt(bytes, x, header.bits), photo);
    }
  }
  return photo;
}

}  // namespace vivace
