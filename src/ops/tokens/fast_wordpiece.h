#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ops/tokens/spans.h"
#include "text/double_array.h"

namespace vivace {

// The automaton of FastWordpieceTokenizer, which reads each byte once (Song et al., "Fast WordPiece
// Tokenization", 2021). It is a trie of the vocabulary. Where the text leaves the trie, the node
// names the pieces that are now certain, and the node at which to go on.
//
// A piece is coded as its size less one in 8 bits, its id in the next 22, and a bit if it is a
// suffix.
struct WordpieceAutomaton {
  struct Fallback {
    uint32_t node;    // DoubleArray::kNone if the word cannot be cut.
    uint32_t pieces;  // A place in `pieces`, above 8 bits of their count less one.
  };
  DoubleArray trie;
  std::vector<Fallback> fallbacks;  // One for each place in the trie.
  std::vector<uint32_t> pieces;
  std::vector<uint32_t> pieces_of_mark;  // Of a word that is just the suffix mark.
  uint32_t suffix_root = 0;
  uint32_t after_punctuation = 0;
  int32_t longest_word = 0;
  int32_t unknown_id = 0;
  std::string suffix_mark;
  std::string unknown;
  bool finds_words = false;  // Else each string is one word.

  // For joining, if the file has them: the pieces by id, without the mark.
  std::vector<std::string> spellings;
  std::vector<uint8_t> is_suffix;

  void Check() const;  // Throws FormatError.
};

Spans CutByAutomaton(Value texts, std::shared_ptr<const WordpieceAutomaton> automaton);

// For each row of ids, its words with spaces between them.
Value JoinWordpieces(const RaggedRows& ids, std::shared_ptr<const WordpieceAutomaton> automaton);

}  // namespace vivace
