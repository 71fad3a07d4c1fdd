#include "input/text_encoder.h"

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

Tensor TextEncoder::Encode(const TensorSpec& spec, std::string_view text) const {
  CheckUtf8(text);
  const std::string cased = options_.lowercase ? Lowercase(text) : std::string(text);
  if (spec.dtype == DType::kString) return Tensor::OfStrings({}, {&cased, 1});

  Sequence ids;
  if (tokenizer_) {
    tokenizer_->AppendText(cased, ids);
  } else {
    for (const char byte : cased) ids.push_back(static_cast<uint8_t>(byte));
  }
  Padding padding = options_.padding;
  if (!padding.maxlen && spec.shape && (*spec.shape)[1] != kAnySize) {
    padding.maxlen = (*spec.shape)[1];
  }
  const Tensor padded = PadSequences({&ids, 1}, padding);
  return padded.Reshaped({padded.size()});
}

}  // namespace vivace::cli
