#pragma once

// TensorFlow Text's tokenizers that need no vocabulary.

#include <string>

#include "ops/tokens/spans.h"

namespace vivace {

// Cuts where the first group of `delimiter` matches. A delimiter that `kept` matches whole is a
// token too.
Spans CutAtRegex(Value texts, std::string_view delimiter, std::string_view kept);

// `spaces` has a bit for each code point, set for those that part tokens.
Spans CutAtSpaces(Value texts, std::string spaces);

// A token for each byte, whose id is that byte.
Spans CutIntoBytes(Value texts);

enum class RunsOf : uint8_t { kNonSpaces, kScriptWithoutSpaces, kScriptOrSpaces };
// Groups rows of int32 code points into tokens. Gives the code points that are kept and, in int64,
// their splits into tokens, each token's start and end in its row, and the tokens' row splits.
Values CutCodePoints(const RaggedRows& rows, RunsOf runs);

// ICU's number for the script of each int32 code point.
Value UnicodeScript(Value codes);

}  // namespace vivace
