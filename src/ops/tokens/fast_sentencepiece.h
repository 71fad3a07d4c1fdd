#pragma once

// FastSentencepieceTokenizer. Its files are not SentencePiece's, and nor, on odd text, are its ids.

#include <memory>
#include <string>
#include <vector>

#include "ops/tokens/sentencepiece.h"
#include "text/double_array.h"

namespace vivace {

struct UnigramModel {
  DoubleArray pieces;  // Its values are places in `scores`.
  std::vector<float> scores;
  DoubleArray rules;  // Its values are places of C strings in `replacements`.
  std::string replacements;
  int32_t first_id = 0;
  int32_t start_id = 0;
  int32_t end_id = 0;
  int32_t unknown_id = -1;
  float unknown_score = 0;
  bool adds_first_space = false;
  bool merges_spaces = false;
  bool marks_spaces = false;
};
// The likeliest int32 ids for each string of a vector.
RaggedRows EncodeUnigrams(Value texts, std::shared_ptr<const UnigramModel> model,
                          const SentenceFrame& frame);

struct UnigramSpellings {
  std::vector<std::string> pieces;
  int32_t first_id = 0;
  bool drops_first_space = false;
};
Value DecodeUnigrams(const RaggedRows& ids, std::shared_ptr<const UnigramSpellings> spellings);

}  // namespace vivace
