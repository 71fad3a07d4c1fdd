#pragma once

#include <memory>
#include <string>

#include "ops/array/lookup.h"
#include "ops/tokens/spans.h"

namespace vivace {

struct WordpieceOptions {
  std::string suffix_mark;             // Before a piece that continues a word: "##".
  std::optional<std::string> unknown;  // Without it, an unknown piece keeps its text.
  int64_t longest_word = 0;            // In bytes. A longer word is unknown.
  int64_t longest_piece = 0;           // In characters, if it is above 0.
  bool unknown_characters = false;     // A character that starts no piece does not spoil its word.
};

// Cuts each word into the longest pieces that are keys of `vocabulary`, from the left. Gives no
// ids.
Spans CutIntoWordpieces(Value words, std::shared_ptr<const LookupTable> vocabulary,
                        WordpieceOptions options);

// The pieces as the vocabulary spells them.
Value SpellWordpieces(Value texts, const Spans& pieces, std::string suffix_mark,
                      std::optional<std::string> unknown);

}  // namespace vivace
