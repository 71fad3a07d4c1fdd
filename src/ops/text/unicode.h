#pragma once

#include <string>

#include "ops/ragged/rows.h"

namespace vivace {

// Ops between strings and code points, with the meanings that TensorFlow gives them. An encoding is
// UTF-8, UTF-16 or UTF-32 with its byte order named, or for input also Latin-1 or ASCII. Any other
// is an UnsupportedError.

struct UnicodeErrors {
  // What malformed text becomes: "replace" by the replacement, "ignore" for nothing, or "strict"
  // for an InputError.
  std::string policy = "replace";
  int64_t replacement = 0xfffd;
  bool control_characters = false;  // Whether codes below 32 count as malformed.
};

struct DecodedText {
  RaggedRows codes;  // int32, with a row for each string of the flattened input.
  Value offsets;     // int64: for each code, where in its string it starts.
};
DecodedText UnicodeDecode(Value x, std::string_view encoding, const UnicodeErrors& errors = {});

// A string for each row of int32 codes.
Value UnicodeEncode(const RaggedRows& codes, std::string_view encoding,
                    const UnicodeErrors& errors = {});

Value UnicodeTranscode(Value x, std::string_view from, std::string_view to,
                       const UnicodeErrors& errors = {});

}  // namespace vivace
