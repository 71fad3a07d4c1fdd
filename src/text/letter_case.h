#pragma once

#include <string_view>

#include "text/text_writer.h"

namespace vivace {

// These change the letters A to Z or a to z, and copy every other byte.
void AppendLowerAscii(std::string_view text, TextWriter& out);
void AppendUpperAscii(std::string_view text, TextWriter& out);

// Unicode's full case mappings for no particular language, as in Python's str.lower and str.upper.
// A malformed run of bytes is copied, or with `replace_malformed` becomes U+FFFD.
void AppendLowerUtf8(std::string_view text, TextWriter& out, bool replace_malformed);
void AppendUpperUtf8(std::string_view text, TextWriter& out, bool replace_malformed);

}  // namespace vivace
