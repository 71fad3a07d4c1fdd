#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "options.h"
#include "vivace/signature.h"
#include "vivace/tokenizer.h"

namespace vivace::cli {

// A text was padded or cut, and no option said on which side.
struct Guess {
  std::string input;
  std::string option;  // The one that would have said.
  Tensor other_side;   // The ids, had it been the other one.
};

// Turns a text into one example for an input, as --tokenizer and the options beside it say.
class TextEncoder {
 public:
  explicit TextEncoder(const InputOptions& options);

  // Whether an example of this input is made from one text.
  bool TakesText(const TensorSpec& spec) const;
  // The string itself, or ids that are padded to the length that the input has.
  Tensor Encode(const TensorSpec& spec, std::string_view text);
  // Those made since the last call.
  std::vector<Guess> TakeGuesses() { return std::exchange(guesses_, {}); }

 private:
  const InputOptions& options_;
  std::optional<Tokenizer> tokenizer_;  // Absent if the ids are the text's bytes.
  std::vector<Guess> guesses_;
};

}  // namespace vivace::cli
