#pragma once

#include <string_view>

#include "text/text_writer.h"

namespace vivace {

// Base 64 in the alphabet for URLs, which has - and _ in place of + and /.
void AppendBase64(std::string_view bytes, bool pad, TextWriter& out);
// Padding is optional. Throws InputError for anything else outside the alphabet.
void AppendFromBase64(std::string_view text, TextWriter& out);

}  // namespace vivace
