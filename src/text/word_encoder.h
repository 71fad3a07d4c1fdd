#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/key_index.h"
#include "text/split.h"
#include "text/text_writer.h"

namespace vivace {

// Turns text into ids by the rules of Keras's Tokenizer. Immutable, so threads may share one.
class WordEncoder {
 public:
  static constexpr int32_t kDrop = -1;  // In place of an id: the word is left out.

  struct Options {
    std::string filters;  // Characters that separate words as `split` does.
    std::string split;    // Not empty, unless `char_level`.
    bool lower = true;
    bool char_level = false;
    // The id of a word that is not known. If there is none, such a word is an InputError.
    std::optional<int32_t> unknown = kDrop;
  };

  // `ids` has an entry for each of `words`, a vector of strings. One may be kDrop only if unknown
  // words are dropped, or have no id.
  WordEncoder(Options options, Tensor words, std::vector<int32_t> ids);

  void AppendText(std::string_view text, std::vector<int32_t>& ids) const;
  void AppendWord(std::string_view word, std::vector<int32_t>& ids) const;

 private:
  template <typename Visit>
  void ForEachToken(std::string_view text, TextWriter& writer, Visit visit) const;
  std::string_view Lowered(std::string_view text, TextWriter& writer) const;
  std::string_view Filtered(std::string_view text, TextWriter& writer) const;
  // For at most KeyIndex::kBatch words.
  void AppendIds(std::span<const std::string_view> words, std::vector<int32_t>& ids) const;

  Options options_;
  KeyIndex words_;
  std::vector<int32_t> ids_;  // That of an unknown word, then one for each of `words_`.
  ByteSet delimiters_;        // The ASCII filters, and `split` if it is one byte.
  bool ascii_filters_;
};

}  // namespace vivace
