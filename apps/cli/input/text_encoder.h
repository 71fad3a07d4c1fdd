#pragma once

#include <optional>
#include <string_view>

#include "options.h"
#include "vivace/signature.h"
#include "vivace/tokenizer.h"

namespace vivace::cli {

// Turns a text into one example for an input, as --tokenizer and the options beside it say.
class TextEncoder {
 public:
  explicit TextEncoder(const InputOptions& options);

  // Whether an example of this input is made from one text.
  bool TakesText(const TensorSpec& spec) const;
  // The string itself, or ids that are padded to the length that the input has.
  Tensor Encode(const TensorSpec& spec, std::string_view text) const;

 private:
  const InputOptions& options_;
  std::optional<Tokenizer> tokenizer_;  // Absent if the ids are the text's bytes.
};

}  // namespace vivace::cli
