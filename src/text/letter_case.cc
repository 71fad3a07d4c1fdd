#include "text/letter_case.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstring>
#include <iterator>

#include "text/encoding.h"

namespace vivace {
namespace {

// Flips the case of the 26 letters from `first` on, sixteen bytes at a time.
void AppendFlipped(std::string_view text, uint8_t first, TextWriter& out) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  char* to = out.Reserve(text.size());
  size_t i = 0;
  for (; i + sizeof(Bytes) <= text.size(); i += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, text.data() + i, sizeof(Bytes));
    bytes ^= reinterpret_cast<Bytes>(bytes - first < 26) & 0x20;
    std::memcpy(to + i, &bytes, sizeof(Bytes));
  }
  for (; i < text.size(); ++i) {
    to[i] = static_cast<char>(text[i] ^ (static_cast<uint8_t>(text[i] - first) < 26 ? 0x20 : 0));
  }
  out.Advance(text.size());
}

// Unicode's Case_Ignorable: marks, modifiers, and the punctuation that may stand inside a word.
bool IsCaseIgnorable(int32_t code) {
  static constexpr int32_t kInsideWords[] = {'\'',   '.',    ':',    0xb7,   0x387,  0x55f,
                                             0x5f4,  0x2018, 0x2019, 0x2024, 0x2027, 0xfe13,
                                             0xfe52, 0xfe55, 0xff07, 0xff0e, 0xff1a};
  const utf8proc_category_t category = utf8proc_category(code);
  return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME ||
         category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_LM ||
         category == UTF8PROC_CATEGORY_SK ||
         std::binary_search(std::begin(kInsideWords), std::end(kInsideWords), code);
}

// Unicode's Cased, for a character that is not case-ignorable.
bool IsCased(int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  const bool enclosed_capital = code >= 0x1f130 && code <= 0x1f189 && (code - 0x1f130) % 32 < 26;
  return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL ||
         category == UTF8PROC_CATEGORY_LT || code == 0xaa || code == 0xba || enclosed_capital ||
         (code > 0 && utf8proc_tolower(code) != utf8proc_toupper(code));
}

bool StartsWithCased(std::string_view text) {
  while (!text.empty()) {
    const Character next = FirstCharacter(text);
    if (!IsCaseIgnorable(next.code)) return IsCased(next.code);
    text.remove_prefix(next.size);
  }
  return false;
}

bool EndsWithCased(std::string_view text) {
  while (!text.empty()) {
    size_t start = text.size() - 1;
    while (start > 0 && IsContinuationByte(text[start])) --start;
    const Character last = FirstCharacter(text.substr(start));
    if (start + last.size != text.size()) return false;
    if (!IsCaseIgnorable(last.code)) return IsCased(last.code);
    text = text.substr(0, start);
  }
  return false;
}

// Flips runs of ASCII from `first` on, and calls `map(code, position)` for every other character.
template <typename Map>
void AppendMapped(std::string_view text, uint8_t first, TextWriter& out, bool replace_malformed,
                  Map map) {
  if (IsAscii(text)) return AppendFlipped(text, first, out);
  for (size_t at = 0; at < text.size();) {
    const size_t run = at;
    while (at < text.size() && static_cast<uint8_t>(text[at]) < 0x80) ++at;
    AppendFlipped(text.substr(run, at - run), first, out);
    if (at == text.size()) break;
    const Character next = FirstCharacter(text.substr(at));
    if (next.code != Character::kMalformed) {
      map(next.code, at);
    } else if (replace_malformed) {
      AppendCharacter(kReplacementCharacter, out);
    } else {
      out.Append(text.substr(at, next.size));
    }
    at += next.size;
  }
}

}  // namespace

void AppendLowerAscii(std::string_view text, TextWriter& out) { AppendFlipped(text, 'A', out); }
void AppendUpperAscii(std::string_view text, TextWriter& out) { AppendFlipped(text, 'a', out); }

void AppendLowerUtf8(std::string_view text, TextWriter& out, bool replace_malformed) {
  constexpr int32_t kDottedI = 0x130;
  constexpr int32_t kSigma = 0x3a3;
  constexpr int32_t kFinalSigma = 0x3c2;
  AppendMapped(text, 'A', out, replace_malformed, [&](int32_t code, size_t at) {
    if (code == kDottedI) return out.Append("i\u0307");
    const bool ends_word = code == kSigma && EndsWithCased(text.substr(0, at)) &&
                           !StartsWithCased(text.substr(at + 2));
    AppendCharacter(ends_word ? kFinalSigma : utf8proc_tolower(code), out);
  });
}

void AppendUpperUtf8(std::string_view text, TextWriter& out, bool replace_malformed) {
  AppendMapped(text, 'a', out, replace_malformed, [&](int32_t code, size_t /*at*/) {
    // The letters whose capital is several characters, such as ß, are those that fold to several.
    int32_t folded[4];
    const auto count = utf8proc_decompose_char(code, folded, 4, UTF8PROC_CASEFOLD, nullptr);
    if (count < 2 || count > 4 || utf8proc_category(code) == UTF8PROC_CATEGORY_LU) {
      return AppendCharacter(utf8proc_toupper(code), out);
    }
    for (int i = 0; i < count; ++i) AppendCharacter(utf8proc_toupper(folded[i]), out);
  });
}

}  // namespace vivace
