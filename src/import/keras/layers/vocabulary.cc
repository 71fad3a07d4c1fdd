#include "import/keras/layers/vocabulary.h"

#include <algorithm>
#include <numeric>

#include "base/convert.h"
#include "graph/builder.h"
#include "import/keras/layers/categories.h"
#include "ops/array/layout.h"
#include "text/encoding.h"
#include "text/numbers.h"
#include "text/split.h"

namespace vivace::keras {
namespace {

using Lines = std::vector<std::string_view>;

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    const Character next = FirstCharacter(text);
    if (next.code == Character::kMalformed) return false;
    text.remove_prefix(next.size);
  }
  return true;
}

// Keras writes the file in text mode. So on Windows its lines end in two bytes, as the first shows,
// and it is in the machine's code page.
Lines LinesOf(std::string_view text) {
  if (!IsAscii(text) && !IsUtf8(text)) {
    Fail<UnsupportedError>(
        "its vocabulary is in a Windows code page, and the file does not say which. Save the model "
        "with the environment variable PYTHONUTF8=1");
  }
  const bool from_windows = text.substr(0, text.find('\n')).ends_with('\r');
  Lines lines;
  ForEachPiece(text, from_windows ? "\r\n" : "\n", -1,
               [&](std::string_view line) { lines.push_back(line); });
  return lines;
}

// A line break that is itself a token, as in text split into characters, reads as two empty lines.
void RestoreLineBreak(Lines& tokens) {
  const auto first = std::adjacent_find(
      tokens.begin(), tokens.end(),
      [](std::string_view a, std::string_view b) { return a.empty() && b.empty(); });
  if (first != tokens.end()) *tokens.erase(first) = "\n";
}

Tensor TokensOfAsset(std::string_view text, const Vocabulary& vocabulary) {
  Lines lines = LinesOf(text);
  lines.erase(lines.begin(), lines.begin() + std::min(vocabulary.first_token(), std::ssize(lines)));
  RestoreLineBreak(lines);
  if (vocabulary.dtype == DType::kString)
    return Tensor::Of<std::string_view>({std::ssize(lines)}, lines);
  std::vector<int64_t> numbers;
  for (const std::string_view line : lines) {
    const std::optional<int64_t> number = ParseNumber<int64_t>(line);
    if (!number) Fail<FormatError>("its vocabulary has {} in place of an integer", Quote(line));
    numbers.push_back(*number);
  }
  return Tensor::Of<int64_t>({std::ssize(numbers)}, numbers);
}

// A list that the user gave may or may not start with the special tokens.
bool StartsWithSpecialTokens(const Object::Items& items, const Vocabulary& vocabulary) {
  if (std::ssize(items) < vocabulary.first_token()) return false;
  for (int64_t i = 0; i < vocabulary.first_token(); ++i) {
    const Object& special =
        i < vocabulary.first_unknown ? vocabulary.mask_token : vocabulary.unknown_token;
    if (special.is_none()) return false;
    if (special.is_string() ? items[i] != special.AsString() : items[i].AsInt() != special.AsInt())
      return false;
  }
  return true;
}

Tensor TokensOfList(const Object::Items& items, const Vocabulary& vocabulary) {
  const auto tokens = std::span(items).subspan(
      StartsWithSpecialTokens(items, vocabulary) ? vocabulary.first_token() : 0);
  Tensor tensor = Tensor::Uninitialized(vocabulary.dtype, {std::ssize(tokens)});
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (vocabulary.dtype == DType::kString) {
      tensor.data<std::string_view>()[i] = tokens[i].AsString();
    } else {
      tensor.data<int64_t>()[i] = tokens[i].AsInt();
    }
  }
  return Tensor::CopyOf(tensor);
}

// The first of the layer's weights that is a vector, of floats or not.
const Tensor* StoredVector(const Layer& layer, bool of_floats) {
  for (const auto& slot : layer.slots()) {
    const Tensor& stored = layer.Stored(*slot);
    if (stored.rank() == 1 && IsFloat(stored.dtype()) == of_floats) return &stored;
  }
  return nullptr;
}

Tensor TokensOf(const Layer& layer, const Vocabulary& vocabulary) {
  if (const Object given = layer.Option("vocabulary"); given.is_sequence()) {
    return TokensOfList(given.items(), vocabulary);
  }
  if (const auto asset = layer.Asset("vocabulary.txt")) return TokensOfAsset(*asset, vocabulary);
  if (const Tensor* stored = StoredVector(layer, /*of_floats=*/false))
    return Converted(*stored, vocabulary.dtype);
  const Json& path = layer.config()["vocabulary"];
  Fail<UnsupportedError>(
      "its vocabulary is not in the file{}. Give it to the layer as a list, or export a SavedModel",
      path.is_string() ? ", which has only the path " + path.Excerpt() : "");
}

}  // namespace

Vocabulary::Vocabulary(const Layer& layer)
    : dtype(layer.class_name() == "IntegerLookup" ? DType::kInt64 : DType::kString),
      mask_token(layer.Option("mask_token").Or(layer.Option("mask_value"))),
      unknown_token(layer.Option("oov_token").Or(layer.Option("oov_value"))),
      unknown_count(layer.Option("num_oov_indices", 1)) {
  if (layer.class_name() == "TextVectorization") {
    mask_token = "";
    unknown_token = "[UNK]";
  }
  if (unknown_count < 0 || unknown_count > INT32_MAX)
    Fail<FormatError>("num_oov_indices is {}", unknown_count);
  first_unknown = !mask_token.is_none() && ModeOf(layer) == OutputMode::kInt ? 1 : 0;
  tokens = TokensOf(layer, *this);
  if (const int64_t recorded = layer.Option("vocabulary_size", 0);
      recorded != 0 && recorded != size()) {
    Fail<FormatError>("its vocabulary has {} entries, but should have {}", size(), recorded);
  }
}

Value IdfWeights(const Layer& layer, const Vocabulary& vocabulary, int64_t depth) {
  std::vector<double> weights;
  if (const Tensor* stored = StoredVector(layer, /*of_floats=*/true)) {
    weights = ToDoubles(*stored);
  } else if (const Object given = layer.Option("idf_weights"); given.is_sequence()) {
    for (const Object& weight : given.items()) weights.push_back(weight.AsDouble());
    // Unknown tokens that were given no weight have the mean.
    const double mean =
        std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(weights.size());
    if (std::ssize(weights) == vocabulary.tokens.size())
      weights.insert(weights.begin(), vocabulary.first_token(), mean);
  }
  if (std::ssize(weights) < vocabulary.size() || std::ssize(weights) > depth) {
    Fail<FormatError>("it has {} idf weights for a vocabulary of {}", weights.size(),
                      vocabulary.size());
  }
  const Value known =
      Literal(Converted(Tensor::Of<double>({std::ssize(weights)}, weights), layer.dtype()));
  return Pad(known, Ints({0}), Ints({depth - std::ssize(weights)}));
}

void BuildVocabulary(Layer& layer) {
  // What is saved as weights differs with the format and the release.
  if (ModeOf(layer) == OutputMode::kTfIdf || !layer.config()["vocabulary"].is_array())
    layer.AcceptAnyWeights();
}

}  // namespace vivace::keras
