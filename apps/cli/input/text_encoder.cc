#include "input/text_encoder.h"

#include <algorithm>

#include "input/elements.h"
#include "wording.h"

namespace vivace::cli {

TextEncoder::TextEncoder(const InputOptions& options) : options_(options) {
  if (!options.tokenizer.empty() && options.tokenizer != "bytes") {
    tokenizer_ = Tokenizer::Load(options.tokenizer);
  }
}

bool TextEncoder::TakesText(const TensorSpec& spec) const {
  const bool single = spec.shape && (spec.shape->size() <= 1 || spec.shape->From(1) == Shape{1});
  return spec.dtype == DType::kString ? single || !spec.shape
                                      : !options_.tokenizer.empty() && !single;
}

Tensor TextEncoder::Encode(const TensorSpec& spec, std::string_view text) {
  CheckUtf8(text);
  const std::string cased = options_.lowercase ? Lowercase(text) : std::string(text);
  if (spec.dtype == DType::kString) return Tensor::OfStrings({}, {&cased, 1});

  Sequence ids;
  if (tokenizer_) {
    tokenizer_->AppendText(cased, ids);
  } else {
    for (const char byte : cased) ids.push_back(static_cast<uint8_t>(byte));
  }
  const bool fixed = spec.shape && (*spec.shape)[1] != kAnySize;
  // No model takes a sequence of no steps, so a text of no known words is one step of padding.
  const int64_t length =
      options_.maxlen.value_or(fixed ? (*spec.shape)[1] : std::max<int64_t>(std::ssize(ids), 1));
  const auto fitted = [&](Padding::End end) {
    return PadSequences({&ids, 1}, {length, end, end}).Reshaped({length});
  };
  const bool cuts = std::ssize(ids) > length;
  const std::optional<Padding::End> end = cuts ? options_.truncating : options_.padding;
  if (!end && !ids.empty() && std::ssize(ids) != length) {
    guesses_.push_back({spec.name, cuts ? "--truncating" : "--padding", fitted(Padding::kPost)});
  }
  return fitted(end.value_or(Padding::kPre));
}

}  // namespace vivace::cli
