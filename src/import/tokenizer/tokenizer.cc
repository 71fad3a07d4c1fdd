#include "vivace/tokenizer.h"

#include <algorithm>

#include "base/blob.h"
#include "base/fail.h"
#include "import/tokenizer/config.h"
#include "text/word_encoder.h"

namespace vivace {
namespace {

bool IsTrue(const Json& flag) {
  if (flag.is_string()) return !flag.AsString().empty();
  return flag.is_number() ? flag.AsDouble() != 0 : !flag.is_null() && flag.AsBool();
}

WordEncoder::Options OptionsOf(const Json& config) {
  WordEncoder::Options options = {.lower = IsTrue(config.At("lower")),
                                  .char_level = IsTrue(config["char_level"])};
  if (options.char_level) return options;
  options.split = config.At("split").AsString();
  if (options.split.empty()) Fail<FormatError>("its split is empty, so it cannot find words");
  if (const Json& filters = config.At("filters"); filters.is_array()) {
    for (const Json& character : filters.AsArray()) options.filters += character.AsString();
  } else {
    options.filters = filters.AsString();
  }
  return options;
}

int32_t IdOf(const Json& id) {
  if (id.AsInt() < 0 || id.AsInt() > INT32_MAX)
    Fail<UnsupportedError>("it has the id {}", id.AsInt());
  return static_cast<int32_t>(id.AsInt());
}

WordEncoder EncoderOf(const Json& config) {
  WordEncoder::Options options = OptionsOf(config);
  const Json table = TableOf(config, "word_index");
  const Json::Object& entries = table.AsObject();

  // A token that is not a string, such as True, has an entry that no word may match.
  const Json& oov_token = config["oov_token"];
  auto not_a_word = entries.end();
  if (!oov_token.is_null()) {
    const std::string key = oov_token.is_string() ? oov_token.AsString() : oov_token.Dump();
    const auto found = std::find_if(entries.begin(), entries.end(),
                                    [&](const auto& entry) { return entry.first == key; });
    options.unknown = found == entries.end() ? std::nullopt : std::optional(IdOf(found->second));
    if (!oov_token.is_string()) not_a_word = found;
  }

  const bool limited = IsTrue(config["num_words"]);
  const double limit = limited ? config["num_words"].AsDouble() : 0;
  std::vector<std::string_view> words;
  std::vector<int32_t> ids;
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    const int32_t id = IdOf(entry->second);
    const bool rare = limited && id >= limit;
    // A rare word is treated as an unknown one, so the index can be smaller and faster without it.
    if (entry == not_a_word || (rare && options.unknown)) continue;
    words.push_back(entry->first);
    ids.push_back(rare ? WordEncoder::kDrop : id);
  }
  return {std::move(options), Tensor::Of<std::string_view>({std::ssize(words)}, words),
          std::move(ids)};
}

}  // namespace

struct Tokenizer::Contents {
  std::string source;  // Smaller than the tables parsed, most of which only ToJson needs.
  WordEncoder encoder;
};

Tokenizer Tokenizer::Load(const std::string& path) {
  try {
    return FromBytes(Blob::OpenFile(path).ReadAll());
  } catch (const Error&) {
    RethrowWithContext(path);
  }
}

Tokenizer Tokenizer::FromBytes(std::string_view bytes) {
  return Tokenizer(std::make_shared<Contents>(
      Contents{std::string(bytes), EncoderOf(ReadTokenizerConfig(bytes))}));
}

std::vector<Sequence> Tokenizer::TextsToSequences(std::span<const std::string> texts) const {
  std::vector<Sequence> sequences(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) AppendText(texts[i], sequences[i]);
  return sequences;
}

void Tokenizer::AppendText(std::string_view text, Sequence& ids) const {
  contents_->encoder.AppendText(text, ids);
}

void Tokenizer::AppendWord(std::string_view word, Sequence& ids) const {
  contents_->encoder.AppendWord(word, ids);
}

std::string Tokenizer::ToJson() const {
  return TokenizerJson(ReadTokenizerConfig(contents_->source));
}

Tensor PadSequences(std::span<const Sequence> sequences, const Padding& options) {
  int64_t longest = 0;
  for (const Sequence& sequence : sequences) longest = std::max(longest, std::ssize(sequence));
  const int64_t width = options.maxlen.value_or(longest);
  if (width < 0) Fail<InputError>("maxlen is {}, but cannot be negative", width);
  Tensor padded = Tensor::Uninitialized(DType::kInt32, {std::ssize(sequences), width});
  auto* row = padded.data<int32_t>();
  std::fill_n(row, padded.size(), options.value);
  for (const Sequence& sequence : sequences) {
    const int64_t kept = std::min(width, std::ssize(sequence));
    std::copy_n(options.truncating == Padding::kPre ? sequence.end() - kept : sequence.begin(),
                kept, options.padding == Padding::kPre ? row + width - kept : row);
    row += width;
  }
  return padded;
}

}  // namespace vivace
