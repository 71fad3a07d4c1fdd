#include "import/tensorflow/ops/families.h"
#include "ops/control/effects.h"
#include "ops/text/convert.h"
#include "ops/text/csv.h"
#include "ops/text/hashing.h"
#include "ops/text/join.h"
#include "ops/text/split.h"
#include "ops/text/strings.h"
#include "ops/text/unicode.h"

namespace vivace::tensorflow {
namespace {

Letters LettersOf(const Call& op) {
  return op.Text("encoding").empty() ? Letters::kAscii : Letters::kUnicode;
}

TextUnit UnitOf(const Call& op) {
  return op.Text("unit") == "UTF8_CHAR" ? TextUnit::kUtf8Character : TextUnit::kByte;
}

// An input of the op that takes its pattern as a tensor, or an attribute of its static twin.
Value TextAt(const Call& op, int input, std::string_view attribute) {
  return op.count() > input ? op[input] : StringScalar(op.Text(attribute));
}

Results Replace(const Call& op) {
  return RegexReplace(op[0], TextAt(op, 1, "pattern"), TextAt(op, 2, "rewrite"),
                      op.Flag("replace_global", true));
}

Results AsSparse(const RaggedRows& rows) {
  const SparsePlaces places = PlacesOf(rows);
  return {places.indices, rows.values, places.dense_shape};
}

Results Format(const Call& op) {
  return AsString(op[0], {op.Int("precision", -1), op.Flag("scientific"), op.Flag("shortest"),
                          op.Int("width", -1), op.Text("fill")});
}

Results Raw(const Call& op) {
  return DecodeRaw(op[0], op.Type("out_type"), op.Flag("little_endian", true),
                   op.count() > 1 ? op[1] : Value());
}

// `fallback` has no elements if the field is required.
Value FieldOrDefault(const Call& op, Value field, Value fallback, int place) {
  const Value missing =
      Or(Equal(field, StringScalar("")), Equal(field, StringScalar(op.Text("na_value"))));
  if (fallback.dtype() != DType::kString) {
    field = StringToNumber(Select(missing, StringScalar("0"), field), fallback.dtype());
  }
  if (fallback.size(0) > 0) return Select(missing, Reshape(fallback, Ints({})), field);
  Assert(Not(missing), fmt::format("a record lacks field {}, which has no default", place));
  return field;
}

Results Csv(const Call& op) {
  const std::string delimiter = op.Text("field_delim", ",");
  if (delimiter.size() != 1) Fail<InputError>("its delimiter is {}", Quote(delimiter));
  const Value fields = SplitCsv(op[0], {delimiter[0], op.Flag("use_quote_delim", true),
                                        op.Ints("select_cols"), op.count() - 1});
  Values columns;
  for (int i = 0; i + 1 < op.count(); ++i) {
    columns.push_back(FieldOrDefault(op, At(fields, -1, i), Flat(op[1 + i]), i));
  }
  return columns;
}

Results Grams(const Call& op) {
  const RaggedRows grams =
      NGrams({op[0], op[1]},
             {op.Ints("ngram_widths"), op.Text("separator"), op.Text("left_pad"),
              op.Text("right_pad"), op.Int("pad_width"), op.Flag("preserve_short_sequences")});
  return {grams.values, Cast(grams.row_splits, op[1].dtype())};
}

Results HashWithKey(const Call& op) {
  return HashBucketStrong(op[0], op.Int("num_buckets"), KeyOf(op.Ints("key")));
}

UnicodeErrors ErrorsOf(const Call& op) {
  return {op.Text("errors", "replace"), op.Int("replacement_char", 0xfffd),
          op.Flag("replace_control_characters")};
}

Results Decode(const Call& op) {
  const DecodedText text = UnicodeDecode(op[0], op.Text("input_encoding"), ErrorsOf(op));
  return {AsAsked(op, "Tsplits", text.codes.row_splits, DType::kInt64), text.codes.values,
          text.offsets};
}

Results Transcode(const Call& op) {
  return UnicodeTranscode(op[0], op.Text("input_encoding"), op.Text("output_encoding"),
                          ErrorsOf(op));
}

Results Fingerprint(const Call& op) {
  if (op.KnownTexts(1) != std::vector<std::string>{"farmhash64"})
    Fail<InputError>("its method must be farmhash64");
  return FingerprintRows(op[0]);
}

constexpr OpDef kOps[] = {
    {"Fingerprint", Fingerprint},
    {"StringLower", [](const Call& op) -> Results { return StringLower(op[0], LettersOf(op)); }},
    {"StringUpper", [](const Call& op) -> Results { return StringUpper(op[0], LettersOf(op)); }},
    {"StringStrip", OfOne<StringStrip>},
    {"StringLength", [](const Call& op) -> Results { return StringLength(op[0], UnitOf(op)); }},
    {"Substr",
     [](const Call& op) -> Results { return Substring(op[0], op[1], op[2], UnitOf(op)); }},
    {"RegexReplace StaticRegexReplace", Replace},
    {"RegexFullMatch StaticRegexFullMatch",
     [](const Call& op) -> Results { return RegexFullMatch(op[0], TextAt(op, 1, "pattern")); }},
    {"StringSplit",
     [](const Call& op) {
       return AsSparse(StringSplitAtAny(op[0], op[1], op.Flag("skip_empty", true)));
     },
     "indices values shape"},
    {"StringSplitV2",
     [](const Call& op) { return AsSparse(StringSplit(op[0], op[1], op.Int("maxsplit", -1))); },
     "indices values shape"},
    {"StringJoin",
     [](const Call& op) -> Results { return StringJoin(op.Inputs(), op.Text("separator")); }},
    {"ReduceJoin",
     [](const Call& op) -> Results {
       return ReduceJoin(op[0], op.KnownSizes(1), op.Text("separator"), op.Flag("keep_dims"));
     }},
    {"UnsortedSegmentJoin",
     [](const Call& op) -> Results {
       return SegmentJoin(op[0], op[1], op[2], op.Text("separator"));
     }},
    {"StringNGrams", Grams, "ngrams ngrams_splits"},
    {"StringToNumber",
     [](const Call& op) -> Results {
       return StringToNumber(op[0], op.Type("out_type", DType::kFloat32));
     }},
    {"AsString", Format},
    {"EncodeBase64", [](const Call& op) -> Results { return EncodeBase64(op[0], op.Flag("pad")); }},
    {"DecodeBase64", OfOne<DecodeBase64>},
    {"DecodeRaw DecodePaddedRaw", Raw},
    {"DecodeCSV", Csv},
    {"StringToHashBucket",
     [](const Call& op) -> Results { return HashBucketLegacy(op[0], op.Int("num_buckets")); }},
    {"StringToHashBucketFast",
     [](const Call& op) -> Results { return HashBucketFast(op[0], op.Int("num_buckets")); }},
    {"StringToHashBucketStrong", HashWithKey},
    {"UnicodeDecode UnicodeDecodeWithOffsets", Decode,
     "row_splits char_values char_to_byte_starts"},
    {"UnicodeEncode",
     [](const Call& op) -> Results {
       return UnicodeEncode({op[0], op[1]}, op.Text("output_encoding"), ErrorsOf(op));
     }},
    {"UnicodeTranscode", Transcode},
};

}  // namespace

OpTable StringOps() { return kOps; }

SipKey KeyOf(const std::vector<int64_t>& numbers) {
  if (numbers.size() != 2) Fail<InputError>("its key has {} numbers, not 2", numbers.size());
  return {static_cast<uint64_t>(numbers[0]), static_cast<uint64_t>(numbers[1])};
}

}  // namespace vivace::tensorflow
