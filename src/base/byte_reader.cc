#include "base/byte_reader.h"

#include "base/fail.h"
#include "base/memory.h"

namespace vivace {

uint64_t ByteReader::ReadUnsigned(size_t width) {
  uint64_t value = 0;
  if (width > sizeof(value)) Fail<FormatError>("{} has a number {} bytes wide", what_, width);
  CopyBytes(Take(width).data(), width, &value);
  return value;
}

uint64_t ByteReader::ReadVarint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = Read<uint8_t>();
    value |= static_cast<uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  Fail<FormatError>("{} has a number that never ends, at byte {}", what_, position_);
}

std::string_view ByteReader::ReadCString() {
  const size_t end = bytes_.find('\0', position_);
  if (end == std::string_view::npos) ThrowTruncated(remaining() + 1);
  const std::string_view text = Take(end - position_);
  Skip(1);
  return text;
}

void ByteReader::ThrowTruncated(uint64_t wanted) const {
  Fail<FormatError>("{} is cut short: {} bytes are needed at byte {}, but it has only {}", what_,
                    wanted, position_, bytes_.size());
}

}  // namespace vivace
