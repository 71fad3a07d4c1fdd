// The ops of TensorFlow Text.

#include <algorithm>

#include "import/tensorflow/ops/families.h"
#include "import/tensorflow/tokenizers.h"
#include "ops/control/effects.h"
#include "ops/text/join.h"
#include "ops/tokens/cut.h"
#include "ops/tokens/trim.h"
#include "ops/tokens/wordpiece.h"

namespace vivace::tensorflow {
namespace {

std::string KnownText(const Call& op, int input) {
  const std::vector<std::string> texts = op.KnownTexts(input);
  if (texts.size() != 1) Fail<InputError>("input {} must be one string", input);
  return texts[0];
}

Value Int32(Value x) { return Cast(x, DType::kInt32); }

NormalForm FormOf(const Call& op) {
  std::string name = op.Text("normalization_form");
  for (char& letter : name) letter &= ~0x20;
  if (name == "NFC") return NormalForm::kNfc;
  if (name == "NFD") return NormalForm::kNfd;
  if (name == "NFKC") return NormalForm::kNfkc;
  if (name == "NFKD") return NormalForm::kNfkd;
  Fail<InputError>("{} is not a normal form", Quote(op.Text("normalization_form")));
}

Results FastNormalize(const Call& op) {
  const auto map = ReadCharacterMap(op.Known(1));
  const Value texts = op.Ranked(0, 1);
  const RaggedRows offsets = op.Flag("get_offsets")
                                 ? MappedOffsets(texts, map)
                                 : RaggedRows{Ints({}), Fill(ShapeOf(texts) + 1, 0, DType::kInt64)};
  return {MapCharacters(texts, map), offsets.values, offsets.row_splits};
}

Results RegexSplit(const Call& op) {
  const Value texts = Flat(op[0]);
  const Spans spans = CutAtRegex(texts, KnownText(op, 1), KnownText(op, 2));
  return {Substrings(texts, spans), spans.starts, spans.ends, spans.row_splits};
}

Results SplitAtSpaces(const Call& op) {
  const Spans spans = CutAtSpaces(op[0], KnownText(op, 1));
  return {Substrings(op[0], spans), spans.row_splits, Int32(spans.starts), Int32(spans.ends)};
}

Results SplitIntoBytes(const Call& op) {
  const Spans spans = CutIntoBytes(op[0]);
  return {Cast(spans.ids, DType::kUInt8), spans.row_splits, Int32(spans.starts), Int32(spans.ends)};
}

Results SplitCodePoints(const Call& op, RunsOf runs) {
  Values parts = CutCodePoints({op[0], op[1]}, runs);
  for (const int splits : {1, 4}) parts[splits] = Cast(parts[splits], op[1].dtype());
  return parts;
}

Results Wordpiece(const Call& op) {
  WordpieceOptions options = {op.Text("suffix_indicator"),
                              {},
                              op.Int("max_bytes_per_word"),
                              op.Int("max_chars_per_token", 0),
                              op.Flag("split_unknown_characters")};
  if (op.Flag("use_unknown_token")) options.unknown = op.Text("unknown_token");
  const Value words = Flat(op[0]);
  const Spans spans = CutIntoWordpieces(words, FixedTable(op.resource(1)), options);
  Value rows = spans.row_splits;
  if (op.Text("output_row_partition_type") != "row_splits")
    rows = Slice(rows, 0, 1) - Slice(rows, 0, 0, -1);
  return {SpellWordpieces(words, spans, options.suffix_mark, options.unknown), rows, spans.starts,
          spans.ends};
}

Results FastWordpiece(const Call& op) {
  const auto model = ReadWordpieceAutomaton(op.Known(1));
  const Spans spans = CutByAutomaton(op[0], model);
  return {SpellWordpieces(op[0], spans, model->suffix_mark, model->unknown), spans.ids,
          spans.row_splits, spans.starts, spans.ends};
}

Results DeclareSentencePiece(const Call& op) {
  // Its node's name is the same for every tokenizer of a TensorFlow 2 model.
  constexpr int kText = 2;
  const std::string_view file = op.node().Attribute("model").Text(kText);
  Resource& resource =
      op.context().ResourceNamed(fmt::format("sentencepiece {}", Fingerprint64(file)));
  resource.As<SentencePieceResource>().file = file;
  return {&resource};
}

const SentencePieceModel& SentencePieceOf(const Call& op) {
  auto& resource = op.resource(0).As<SentencePieceResource>();
  if (!resource.model) resource.model = LoadSentencePiece(resource.file);
  return resource.model;
}

Results SentencePieceTokenize(const Call& op) {
  int best = 0;
  if (op.Flag("return_nbest")) {
    best = static_cast<int>(std::clamp<int64_t>(op.KnownInt(2), 0, 1024));
    if (best == 0) Fail<InputError>("nbest_size must be at least 1");
  } else {
    const Value size = op.Int64(2);
    Assert(Equal(size, Minimum(Maximum(size, Int(0)), Int(1))),
           "SentencePiece's sampling is for training: nbest_size must be 0 or 1");
  }
  const bool as_text = op.Type("out_type", DType::kInt32) == DType::kString;
  const bool offsets = op.node().op.find("Offsets") != std::string_view::npos;
  const SentencePieces cut = EncodeSentences(Flat(op[1]), SentencePieceOf(op),
                                             {op[4], op[5], op[6]}, best, as_text || offsets);
  return {as_text ? cut.pieces : cut.ids, AsAsked(op, "Tsplits", cut.row_splits, DType::kInt64),
          cut.starts, cut.ends};
}

Results FastSentencePiece(const Call& op) {
  const RaggedRows ids =
      EncodeUnigrams(Flat(op[1]), ReadUnigramModel(op.Known(0)), {op[4], op[5], op[6]});
  return {ids.values, AsAsked(op, "Tsplits", ids.row_splits)};
}

Results JoinNeighbours(const Call& op) {
  if (op.Int("axis") != -1) Fail<InputError>("its axis must be -1");
  NGramOptions options;
  options.widths = {op.Int("width")};
  options.separator = op.Text("string_separator");
  Values parts = op.Inputs();
  if (parts.size() > 1) {
    const RaggedRows grams = NGrams({parts[0], parts.back()}, options);
    parts[0] = grams.values;
    parts.back() = grams.row_splits;
    return parts;
  }
  const Value outer = Slice(ShapeOf(op[0]), 0, 0, -1);
  const Value length = At(ShapeOf(op[0]), 0, -1);
  const Value splits = Range(Int(0), Reduce(ReduceFn::kProduct, outer, {0}) + 1, Int(1)) * length;
  const Value grams = NGrams({Flat(op[0]), splits}, options).values;
  return Reshape(grams, {outer, Maximum(length - Int(options.widths[0]) + 1, Int(0))});
}

Results RoundRobin(const Call& op, bool masks_only) {
  const int count = (op.count() - 1) / 2;
  std::vector<RaggedRows> segments;
  for (int i = 1; i <= count; ++i) segments.push_back({op[i], op[count + i]});
  const std::vector<Trimmed> trimmed = TrimRoundRobin(segments, op[0]);
  Values results;
  for (int i = 0; i < count; ++i) {
    const Value mask = trimmed[i].mask;
    results.push_back(masks_only ? mask : GatherNd(segments[i].values, Where(mask)));
  }
  for (int i = 0; i < count && !masks_only; ++i)
    results.push_back(Cast(trimmed[i].row_splits, segments[i].row_splits.dtype()));
  return results;
}

constexpr std::string_view kCodePointOutputs =
    "output_values output_values_inner_splits output_offset_starts output_offset_limits "
    "output_outer_splits";

constexpr OpDef kOps[] = {
    {"CaseFoldUTF8",
     [](const Call& op) -> Results { return NormalizeText(op[0], NormalForm::kNfkcCasefold); }},
    {"NormalizeUTF8", [](const Call& op) -> Results { return NormalizeText(op[0], FormOf(op)); }},
    {"NormalizeUTF8WithOffsetsMap",
     [](const Call& op) -> Results {
       return {NormalizeText(op[0], FormOf(op)), NormalizingChanges(op[0], FormOf(op))};
     },
     "output offsets_map"},
    {"FindSourceOffsets",
     [](const Call& op) -> Results {
       return Reshape(SourceOffsets(op[0], {Flat(op[1]), op[2]}), ShapeOf(op[1]));
     }},
    {"FastBertNormalize", FastNormalize, "output_values output_offsets output_row_splits"},

    {"RegexSplitWithOffsets", RegexSplit, "tokens begin_offsets end_offsets row_splits"},
    {"TFText>WhitespaceTokenizeWithOffsetsV2", SplitAtSpaces,
     "output_tokens output_row_splits output_start_offsets output_end_offsets"},
    {"WhitespaceTokenizeWithOffsets",
     [](const Call& op) { return SplitCodePoints(op, RunsOf::kNonSpaces); }, kCodePointOutputs},
    {"UnicodeScriptTokenizeWithOffsets",
     [](const Call& op) {
       return SplitCodePoints(
           op, op.Flag("keep_whitespace") ? RunsOf::kScriptOrSpaces : RunsOf::kScriptWithoutSpaces);
     },
     kCodePointOutputs},
    {"UnicodeScript", OfOne<UnicodeScript>},
    {"TFText>ByteSplitWithOffsets", SplitIntoBytes,
     "output_bytes output_row_splits output_start_offsets output_end_offsets"},
    {"TFText>ByteSplitByOffsets",
     [](const Call& op) -> Results {
       return {Substrings(op[0], {op[3], op[1], op[2], {}, {}}), op[3]};
     },
     "output_values output_row_splits"},

    {"WordpieceTokenizeWithOffsets", Wordpiece,
     "output_values output_row_lengths start_values limit_values"},
    {"FastWordpieceTokenizeWithOffsets", FastWordpiece,
     "output_subwords output_ids output_row_splits start_values end_values"},
    {"TFText>FastWordpieceDetokenize",
     [](const Call& op) -> Results {
       return JoinWordpieces({op[0], op[1]}, ReadWordpieceAutomaton(op.Known(2)));
     }},

    {"SentencepieceOp", DeclareSentencePiece},
    {"SentencepieceTokenizeOp SentencepieceTokenizeWithOffsetsOp", SentencePieceTokenize,
     "output_values output_splits output_offset_starts output_offset_limits"},
    {"SentencepieceDetokenizeOp",
     [](const Call& op) -> Results {
       return DecodeSentences({op[1], op[2]}, SentencePieceOf(op), op[5]);
     }},
    {"SentencepieceVocabSizeOp",
     [](const Call& op) -> Results { return SentencePieceCount(SentencePieceOf(op)); }},
    {"SentencepieceIdToStringOp",
     [](const Call& op) -> Results { return PiecesOfIds(op[1], SentencePieceOf(op)); }},
    {"SentencepieceStringToIdOp",
     [](const Call& op) -> Results { return IdsOfPieces(op[1], SentencePieceOf(op)); }},
    {"TFText>FastSentencepieceTokenize", FastSentencePiece, "output_values output_splits"},
    {"TFText>FastSentencepieceDetokenize",
     [](const Call& op) -> Results {
       return DecodeUnigrams({op[1], op[2]}, ReadUnigramSpellings(op.Known(0)));
     }},

    {"TFText>NgramsStringJoin", JoinNeighbours, "output_values output_row_splits*RAGGED_RANK"},
    {"TFText>RoundRobinTrim", [](const Call& op) { return RoundRobin(op, false); },
     "values*N row_splits*N"},
    {"TFText>RoundRobinGenerateMasks", [](const Call& op) { return RoundRobin(op, true); }},
};

}  // namespace

OpTable TextOps() { return kOps; }

}  // namespace vivace::tensorflow
