#include "formats/snappy.h"

#include "base/byte_reader.h"
#include "base/fail.h"

namespace vivace {

// The size, then pieces that are either bytes or a copy of earlier output. The output grows as it
// is made, by 64 bytes for a piece at most, so a false size allocates nothing.
std::string Unsnappy(std::string_view compressed) {
  ByteReader reader(compressed, "a compressed block");
  const uint64_t size = reader.ReadVarint();
  std::string out;
  while (!reader.done()) {
    const auto tag = reader.Read<uint8_t>();
    const int kind = tag & 3;
    const uint64_t field = tag >> 2;
    if (kind == 0) {
      out += reader.Take((field < 60 ? field : reader.ReadUnsigned(field - 59)) + 1);
      continue;
    }
    const uint64_t distance = kind == 1 ? (field >> 3) << 8 | reader.Read<uint8_t>()
                                        : reader.ReadUnsigned(kind == 2 ? 2 : 4);
    if (distance == 0 || distance > out.size()) Fail<FormatError>("a compressed block is damaged");
    for (uint64_t length = kind == 1 ? (field & 7) + 4 : field + 1; length > 0; --length) {
      out += out[out.size() - distance];
    }
  }
  if (out.size() != size) Fail<FormatError>("a compressed block is damaged");
  return out;
}

}  // namespace vivace
