#pragma once

#include <string_view>

#include "graph/graph.h"

namespace vivace {

// Ops on each string of a tensor, with the meanings that TensorFlow gives them.

enum class Letters : uint8_t {
  kAscii,    // Only A to Z have a case.
  kUnicode,  // The text is UTF-8. Malformed bytes become U+FFFD.
};
Value StringLower(Value x, Letters letters = Letters::kAscii);
Value StringUpper(Value x, Letters letters = Letters::kAscii);

// Without the ASCII white space at both ends.
Value StringStrip(Value x);

enum class TextUnit : uint8_t { kByte, kUtf8Character };
Value StringLength(Value x, TextUnit unit = TextUnit::kByte);  // int32.

// Up to `length` units from `position`, which counts from the end if it is negative. The three
// broadcast. A position outside its string is an InputError. A negative length takes the rest of a
// string of bytes, and nothing of one of characters.
Value Substring(Value x, Value position, Value length, TextUnit unit = TextUnit::kByte);

// Patterns are in RE2's syntax. `pattern` and `rewrite` hold one string each. A literal pattern is
// compiled once, at load; any other in each call. In `rewrite`, \1 to \9 stand for groups.
Value RegexReplace(Value x, Value pattern, Value rewrite, bool all = true);
Value RegexFullMatch(Value x, Value pattern);  // bool.

Value StringScalar(std::string_view text);

}  // namespace vivace
