#include "text/encoding.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

namespace vivace {
namespace {

constexpr int32_t kMalformed = Character::kMalformed;

// utf8proc does not say how long a malformed run is, which decides how many replacements it gets.
Character FirstOfUtf8(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xc2 || lead > 0xf4) return {kMalformed, 1};
  const size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  // The second byte's range rules out overlong forms, surrogates and codes past the last.
  uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  int32_t code = lead & (0x7f >> size);
  for (size_t i = 1; i < size; ++i, low = 0x80, high = 0xbf) {
    const uint8_t byte = i < text.size() ? text[i] : 0;
    if (byte < low || byte > high) return {kMalformed, i};
    code = (code << 6) | (byte & 0x3f);
  }
  return {code, size};
}

uint32_t ReadUnit(std::string_view text, size_t size, bool big_endian) {
  uint32_t unit = 0;
  for (size_t i = 0; i < size; ++i) {
    unit = (unit << 8) | static_cast<uint8_t>(text[big_endian ? i : size - 1 - i]);
  }
  return unit;
}

void AppendUnit(uint32_t unit, size_t size, bool big_endian, TextWriter& out) {
  for (size_t i = 0; i < size; ++i) {
    out.Append(static_cast<char>(unit >> (8 * (big_endian ? size - 1 - i : i))));
  }
}

Character FirstOfUtf16(std::string_view text, bool big_endian) {
  if (text.size() < 2) return {kMalformed, text.size()};
  const auto first = static_cast<int32_t>(ReadUnit(text, 2, big_endian));
  if (!IsSurrogate(first)) return {first, 2};
  if (first >= 0xdc00) return {kMalformed, 2};
  if (text.size() < 4) return {kMalformed, text.size()};
  const auto second = static_cast<int32_t>(ReadUnit(text.substr(2), 2, big_endian));
  if (second < 0xdc00 || second > 0xdfff) return {kMalformed, 2};
  return {0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00), 4};
}

Character FirstOfUtf32(std::string_view text, bool big_endian) {
  if (text.size() < 4) return {kMalformed, text.size()};
  const auto code = static_cast<int32_t>(ReadUnit(text, 4, big_endian));
  return {IsScalarValue(code) ? code : kMalformed, 4};
}

}  // namespace

std::optional<Encoding> EncodingNamed(std::string_view name) {
  static constexpr std::pair<std::string_view, Encoding> kNames[] = {
      {"utf8", Encoding::kUtf8},       {"utf16be", Encoding::kUtf16Be},
      {"utf16le", Encoding::kUtf16Le}, {"utf32be", Encoding::kUtf32Be},
      {"utf32le", Encoding::kUtf32Le}, {"latin1", Encoding::kLatin1},
      {"iso88591", Encoding::kLatin1}, {"ascii", Encoding::kAscii},
      {"usascii", Encoding::kAscii},
  };
  std::string plain;
  for (const char c : name) {
    if (c != '-' && c != '_' && c != ' ') plain += c >= 'A' && c <= 'Z' ? c | 0x20 : c;
  }
  for (const auto& [known, encoding] : kNames) {
    if (plain == known) return encoding;
  }
  return std::nullopt;
}

Character FirstCharacter(std::string_view text, Encoding encoding) {
  const auto byte = static_cast<uint8_t>(text[0]);
  switch (encoding) {
    case Encoding::kUtf8:
      return FirstOfUtf8(text);
    case Encoding::kUtf16Be:
    case Encoding::kUtf16Le:
      return FirstOfUtf16(text, encoding == Encoding::kUtf16Be);
    case Encoding::kUtf32Be:
    case Encoding::kUtf32Le:
      return FirstOfUtf32(text, encoding == Encoding::kUtf32Be);
    default:
      return {encoding == Encoding::kAscii && byte >= 0x80 ? kMalformed : byte, 1};
  }
}

void AppendCharacter(int32_t code, TextWriter& out, Encoding encoding) {
  const bool big_endian = encoding == Encoding::kUtf16Be || encoding == Encoding::kUtf32Be;
  switch (encoding) {
    case Encoding::kUtf8:
      return out.Advance(utf8proc_encode_char(code, reinterpret_cast<uint8_t*>(out.Reserve(4))));
    case Encoding::kUtf16Be:
    case Encoding::kUtf16Le:
      if (code < 0x10000) return AppendUnit(code, 2, big_endian, out);
      AppendUnit(0xd800 + ((code - 0x10000) >> 10), 2, big_endian, out);
      return AppendUnit(0xdc00 + (code & 0x3ff), 2, big_endian, out);
    case Encoding::kUtf32Be:
    case Encoding::kUtf32Le:
      return AppendUnit(code, 4, big_endian, out);
    default:
      return out.Append(static_cast<char>(code));
  }
}

bool IsAscii(std::string_view text) {
  uint64_t seen = 0;
  for (; text.size() >= 8; text.remove_prefix(8)) {
    uint64_t word = 0;
    std::memcpy(&word, text.data(), 8);
    seen |= word;
  }
  for (const char byte : text) seen |= static_cast<uint8_t>(byte);
  return (seen & 0x8080808080808080) == 0;
}

size_t CountUtf8Characters(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), IsContinuationByte);
}

}  // namespace vivace
