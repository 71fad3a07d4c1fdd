#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

namespace vivace {

class ByteSet {
 public:
  constexpr ByteSet() = default;
  constexpr explicit ByteSet(std::string_view bytes) {
    for (const char byte : bytes) Add(byte);
  }

  constexpr void Add(char byte) { members_[static_cast<uint8_t>(byte)] = true; }
  constexpr bool Has(char byte) const { return members_[static_cast<uint8_t>(byte)]; }

  // Bit i says whether byte i is in the set. `bytes` has at most 64.
  uint64_t Mask(std::string_view bytes) const {
    uint64_t mask = 0;
    size_t i = bytes.size();
    for (; i % 8 != 0; --i) mask = 2 * mask + Has(bytes[i - 1]);
    for (; i > 0; i -= 8) {
      uint64_t eight = 0;
#pragma GCC unroll 8
      for (size_t k = 1; k <= 8; ++k) eight = 2 * eight + Has(bytes[i - k]);
      mask = (mask << 8) | eight;
    }
    return mask;
  }

 private:
  std::array<bool, 256> members_ = {};
};

inline constexpr ByteSet kAsciiWhitespace(" \t\n\v\f\r");

inline std::string_view StripLeadingWhitespace(std::string_view text) {
  while (!text.empty() && kAsciiWhitespace.Has(text.front())) text.remove_prefix(1);
  return text;
}

inline std::string_view StripWhitespace(std::string_view text) {
  while (!text.empty() && kAsciiWhitespace.Has(text.back())) text.remove_suffix(1);
  return StripLeadingWhitespace(text);
}

// Calls `visit` with each longest run of bytes that are not delimiters. The ends of words are read
// off a bit mask, because a branch on each byte would be mispredicted once for every word.
template <typename Visit>
void ForEachWord(std::string_view text, const ByteSet& delimiters, Visit visit) {
  const char* open = nullptr;  // The start of a word that the last block did not finish.
  for (size_t offset = 0; offset <= text.size(); offset += 64) {
    const std::string_view block = text.substr(offset, 64);
    const uint64_t present = block.size() == 64 ? ~uint64_t{0} : (uint64_t{1} << block.size()) - 1;
    const uint64_t inside = ~delimiters.Mask(block) & present;
    const uint64_t follows_inside = (inside << 1) | (open != nullptr ? 1 : 0);
    uint64_t starts = inside & ~follows_inside;
    for (uint64_t ends = ~inside & follows_inside; ends != 0; ends &= ends - 1) {
      const char* start = open;
      if (start == nullptr) {
        start = block.data() + std::countr_zero(starts);
        starts &= starts - 1;
      }
      open = nullptr;
      visit(std::string_view(start, block.data() + std::countr_zero(ends)));
    }
    if (starts != 0) open = block.data() + std::countr_zero(starts);
  }
}

// Calls `visit` with each piece, empty ones too, as Python's text.split(separator, most_cuts) gives
// them. `separator` is not empty.
template <typename Visit>
void ForEachPiece(std::string_view text, std::string_view separator, int64_t most_cuts,
                  Visit visit) {
  for (size_t at = 0; most_cuts != 0 && (at = text.find(separator)) != text.npos; --most_cuts) {
    visit(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  visit(text);
}

}  // namespace vivace
