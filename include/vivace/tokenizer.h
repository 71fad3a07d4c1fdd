#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vivace/export.h"
#include "vivace/tensor.h"

namespace vivace {

using Sequence = std::vector<int32_t>;

// A fitted keras.preprocessing.text.Tokenizer, which gives the ids that Keras gives. Text is UTF-8.
// Immutable: copies are cheap, and any number of threads may use one.
class VIVACE_API Tokenizer {
 public:
  // From the output of to_json, that encoded as JSON once more, or a pickle, of which nothing is
  // executed. They throw FormatError or UnsupportedError, and Load also FileError.
  static Tokenizer Load(const std::string& path);
  static Tokenizer FromBytes(std::string_view bytes);

  std::vector<Sequence> TextsToSequences(std::span<const std::string> texts) const;

  // These add to `ids`, and once warm allocate only to make it longer. A word is neither filtered
  // nor split, as when Keras is given a list of words in place of a text.
  void AppendText(std::string_view text, Sequence& ids) const;
  void AppendWord(std::string_view word, Sequence& ids) const;

  // What Keras's to_json would give.
  std::string ToJson() const;

 private:
  struct Contents;
  explicit Tokenizer(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  std::shared_ptr<const Contents> contents_;
};

// The arguments of Keras's pad_sequences, with its defaults.
struct Padding {
  enum End : uint8_t { kPre, kPost };

  std::optional<int64_t> maxlen;  // By default, the length of the longest sequence.
  End padding = kPre;
  End truncating = kPre;
  int32_t value = 0;
};

// An int32 matrix with a row for each sequence. Throws InputError for a negative maxlen.
VIVACE_API Tensor PadSequences(std::span<const Sequence> sequences, const Padding& options = {});

}  // namespace vivace
