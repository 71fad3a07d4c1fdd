#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "text/text_writer.h"

namespace vivace {

enum class Encoding : uint8_t {
  kUtf8,
  kUtf16Be,
  kUtf16Le,
  kUtf32Be,
  kUtf32Le,
  kLatin1,
  kAscii,
};

// Ignores case and punctuation: "UTF-16-BE" and "utf16be" are the same.
std::optional<Encoding> EncodingNamed(std::string_view name);

inline constexpr int32_t kReplacementCharacter = 0xfffd;

struct Character {
  static constexpr int32_t kMalformed = -1;
  int32_t code;
  size_t size;  // In bytes. Of malformed text, the longest run that could have begun a character.
};

// The character at the start of `text`, which is not empty.
Character FirstCharacter(std::string_view text, Encoding encoding = Encoding::kUtf8);

// `code` is a code point that the encoding can hold.
void AppendCharacter(int32_t code, TextWriter& out, Encoding encoding = Encoding::kUtf8);

inline bool IsSurrogate(int64_t code) { return code >= 0xd800 && code <= 0xdfff; }
inline bool IsScalarValue(int64_t code) {
  return code >= 0 && code <= 0x10ffff && !IsSurrogate(code);
}
inline bool IsContinuationByte(char byte) { return (byte & 0xc0) == 0x80; }
bool IsAscii(std::string_view text);

// Counts the bytes that start a character, so it is exact for well-formed UTF-8.
size_t CountUtf8Characters(std::string_view text);

}  // namespace vivace
