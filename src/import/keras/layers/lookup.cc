#include "ops/array/lookup.h"

#include <algorithm>
#include <numeric>

#include "graph/builder.h"
#include "import/keras/layer_table.h"
#include "import/keras/layers/categories.h"
#include "import/keras/layers/vocabulary.h"
#include "ops/array/sequence.h"
#include "ops/array/slice.h"
#include "ops/control/effects.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "ops/text/join.h"
#include "ops/text/split.h"
#include "ops/text/strings.h"
#include "ops/text/unicode.h"

namespace vivace::keras {
namespace {

Tensor IdsOfTokens(const Vocabulary& vocabulary) {
  Tensor ids = Tensor::Uninitialized(DType::kInt64, vocabulary.tokens.shape());
  std::iota(ids.data<int64_t>(), ids.data<int64_t>() + ids.size(), vocabulary.first_token());
  return ids;
}

// The id that each of `x` has if it is not in the vocabulary, or -1 if none is set aside.
Value UnknownIds(const Layer& layer, const Vocabulary& vocabulary, Value x) {
  const int64_t count = vocabulary.unknown_count;
  if (count <= 1) return Int(count == 0 ? -1 : vocabulary.first_unknown);
  const bool hashes = x.dtype() == DType::kString || layer.Option("oov_method") == "farmhash";
  const Value bucket = hashes ? BucketOf(x, count, layer.Option("salt"))
                              : Binary(BinaryFn::kFloorMod, x, Int(count));
  return bucket + Int(vocabulary.first_unknown);
}

// Turns tokens into the layer's output. `may_hold_mask` is false where no token can be the mask.
KerasTensor LookUp(const Layer& layer, KerasTensor x, bool may_hold_mask = true) {
  const Vocabulary vocabulary(layer);
  const OutputMode mode = ModeOf(layer);
  const Value keys = Cast(x.value, vocabulary.dtype);
  x.value = Lookup(std::make_shared<LookupTable>(vocabulary.tokens, IdsOfTokens(vocabulary)), keys,
                   UnknownIds(layer, vocabulary, keys));
  if (may_hold_mask && !vocabulary.mask_token.is_none()) {
    const Value is_mask = Equal(keys, vocabulary.mask_token.ToValue(vocabulary.dtype));
    x.value = Select(is_mask, Int(mode == OutputMode::kInt ? 0 : INT64_MAX), x.value);
  }
  if (vocabulary.unknown_count == 0) {
    Assert(NotEqual(x.value, Int(-1)),
           "an input is not in the vocabulary, and num_oov_indices is 0");
  }

  const int64_t depth =
      layer.Option("pad_to_max_tokens", false) && !layer.Option("max_tokens").is_none()
          ? layer.Count("max_tokens")
          : vocabulary.size();
  if (mode == OutputMode::kTfIdf) {
    return {Encode(layer, x, depth, layer.dtype()).value * IdfWeights(layer, vocabulary, depth)};
  }
  return Encode(layer, x, depth, layer.version().AtLeast(3) ? DType::kInt64 : OutputTypeOf(layer));
}

KerasTensor LookUpInverse(const Layer& layer, KerasTensor x) {
  const Vocabulary vocabulary(layer);
  const Value ids = Cast(x.value, DType::kInt64);
  x.value = Lookup(std::make_shared<LookupTable>(IdsOfTokens(vocabulary), vocabulary.tokens), ids,
                   vocabulary.unknown_token.ToValue(vocabulary.dtype));
  if (!vocabulary.mask_token.is_none()) {
    x.value = Select(Equal(ids, Int(0)), vocabulary.mask_token.ToValue(vocabulary.dtype), x.value);
  }
  return x;
}

Object IndexLookup(Layer& layer, const Arguments& arguments) {
  const KerasTensor x = UnmaskedInput(arguments);
  return layer.Option("invert", false) ? LookUpInverse(layer, x) : LookUp(layer, x);
}

Value Standardized(const Layer& layer, Value x) {
  const std::string how = layer.Option("standardize", "");
  if (how.starts_with("lower")) x = StringLower(x);
  if (!how.ends_with("strip_punctuation")) return x;
  return RegexReplace(x, StringScalar(R"([!-/:-@\[-`{-~])"), StringScalar(""));
}

KerasTensor Tokens(const Layer& layer, const KerasTensor& text) {
  const Value x = Object(text).ToValue();
  if (x.rank() > 2)
    Fail<UnsupportedError>("it splits one text for each row, not shape {}", x.dims());
  const Value texts = x.rank() == 2 ? Squeeze(x, {1}) : x;
  if (layer.Option("split") == "whitespace") {
    const RaggedRows words = StringSplit(texts, StringScalar(""));
    return {.value = words.values, .splits = {words.row_splits}};
  }
  const RaggedRows codes = UnicodeDecode(texts, "UTF-8").codes;
  const Value characters =
      UnicodeEncode({codes.values, Iota(SizeOf(codes.values, 0) + Int(1))}, "UTF-8");
  return {.value = characters, .splits = {codes.row_splits}};
}

RaggedRows RowsOf(const KerasTensor& x) {
  if (x.splits.size() + x.value.rank() != 2)
    Fail<UnsupportedError>("its tokens must have two axes");
  if (!x.splits.empty()) return {x.value, x.splits[0]};
  return {Reshape(x.value, {-1}), Iota(SizeOf(x.value, 0) + Int(1)) * SizeOf(x.value, 1)};
}

// A number stands for every width up to it.
KerasTensor WithNGrams(const Object& option, const KerasTensor& tokens) {
  std::vector<int64_t> widths = option.AsInts();
  if (option.is_number()) {
    widths.resize(std::clamp<int64_t>(option.AsInt(), 0, 1 << 16));
    std::iota(widths.begin(), widths.end(), 1);
  }
  const RaggedRows grams = NGrams(RowsOf(tokens), {widths});
  return {.value = grams.values, .splits = {grams.row_splits}};
}

KerasTensor Vectorized(const Layer& layer, KerasTensor x) {
  x.value = Standardized(layer, x.value);
  const bool splits = !layer.Option("split").is_none();
  if (splits) x = Tokens(layer, x);
  if (const Object ngrams = layer.Option("ngrams"); !ngrams.is_none()) x = WithNGrams(ngrams, x);
  if (layer.Option("output_mode").is_none()) return x;
  x = LookUp(layer, x, /*may_hold_mask=*/!splits);
  if (ModeOf(layer) != OutputMode::kInt || layer.Option("ragged", false)) return x;
  if (layer.Option("output_sequence_length").is_none()) {
    return {x.splits.empty() ? x.value : PadRaggedRows(RowsOf(x))};
  }
  return {PadRaggedRows(RowsOf(x), layer.Count("output_sequence_length"))};
}

Object TextVectorization(Layer& layer, const Arguments& arguments) {
  const KerasTensor texts = UnmaskedInput(arguments);
  const KerasTensor y = Vectorized(layer, texts);
  if (layer.Option("split").is_none() || !texts.splits.empty() || !y.splits.empty()) return y;
  // There is a row for each text, which shape rules cannot tell from the row splits between.
  return Reshape(y.value, {SizeOf(texts.value, 0), Slice(ShapeOf(y.value), 0, 1)});
}

void RequireBuiltIn(const Layer& layer, std::string_view key,
                    std::initializer_list<std::string_view> known) {
  const Json& option = layer.config()[key];
  if (option.is_null() || std::find(known.begin(), known.end(), option) != known.end()) return;
  Fail<UnsupportedError>("its {} is the function {}, whose code is not in the file", key,
                         (option.Find("config") ? option["config"] : option).Excerpt());
}

void BuildTextVectorization(Layer& layer) {
  RequireBuiltIn(layer, "standardize",
                 {"lower_and_strip_punctuation", "lower", "strip_punctuation"});
  RequireBuiltIn(layer, "split", {"whitespace", "character"});
  BuildVocabulary(layer);
}

constexpr LayerKind kLayers[] = {
    {"IntegerLookup", IndexLookup, LayerKind::kNoAutocast, BuildVocabulary},
    {"StringLookup", IndexLookup, LayerKind::kNoAutocast, BuildVocabulary},
    {"TextVectorization", TextVectorization, LayerKind::kNoAutocast, BuildTextVectorization},
};

}  // namespace

LayerTable LookupLayers() { return kLayers; }

}  // namespace vivace::keras
