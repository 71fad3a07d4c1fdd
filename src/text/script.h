#pragma once

#include <cstdint>

namespace vivace {

// The writing system of a code point, by ICU's numbers: 0 is Common, 25 Latin and 103 Unknown. What
// is no code point gives -1.
int32_t ScriptOf(int32_t code);

// Unicode's White_Space property.
inline bool IsUnicodeSpace(int32_t code) {
  if (code < 0x80) return code == ' ' || (code >= '\t' && code <= '\r');
  return code == 0x85 || code == 0xa0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200a) ||
         code == 0x2028 || code == 0x2029 || code == 0x202f || code == 0x205f || code == 0x3000;
}

// Whether BERT makes a word of this character alone: punctuation, or a Chinese character.
bool StandsAlone(int32_t code);

}  // namespace vivace
