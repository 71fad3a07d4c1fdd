#include "formats/lzf.h"

#include "base/byte_reader.h"
#include "base/fail.h"

namespace vivace {

// Each piece is either bytes or a copy of earlier output, as the top three bits of its tag say.
std::string Unlzf(std::string_view compressed, uint64_t size) {
  ByteReader reader(compressed, "an LZF block");
  std::string out;
  while (!reader.done() && out.size() <= size) {
    const size_t tag = reader.Read<uint8_t>();
    size_t length = tag >> 5;
    if (length == 0) {
      out += reader.Take(tag + 1);
      continue;
    }
    if (length == 7) length += reader.Read<uint8_t>();
    const size_t distance = ((tag & 31) << 8 | reader.Read<uint8_t>()) + 1;
    if (distance > out.size()) Fail<FormatError>("an LZF block is damaged");
    for (length += 2; length > 0; --length) out += out[out.size() - distance];
  }
  if (out.size() != size) Fail<FormatError>("an LZF block is damaged");
  return out;
}

}  // namespace vivace
