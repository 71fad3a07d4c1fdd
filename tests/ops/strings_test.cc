// Replays the cases that fixtures/make_string_ops.py recorded from TensorFlow.

#include "ops/text/strings.h"

#include <map>

#include <gtest/gtest.h>

#include "base/blob.h"
#include "base/convert.h"
#include "eval/interpreter.h"
#include "formats/json.h"
#include "graph/builder.h"
#include "graph/verifier.h"
#include "ops/array/lookup.h"
#include "ops/array/slice.h"
#include "ops/math/bins.h"
#include "ops/text/convert.h"
#include "ops/text/hashing.h"
#include "ops/text/join.h"
#include "ops/text/split.h"
#include "ops/text/unicode.h"
#include "support/errors.h"
#include "text/encoding.h"

namespace vivace {
namespace {

std::string BytesOf(std::string_view characters) {
  std::string bytes;
  while (!characters.empty()) {
    const Character next = FirstCharacter(characters);
    bytes += static_cast<char>(next.code);
    characters.remove_prefix(next.size);
  }
  return bytes;
}

Tensor TensorOf(const Json& json) {
  const DType dtype = DTypeNamed(json["dtype"].AsString()).value();
  Shape shape;
  for (const Json& size : json["shape"].AsArray()) shape.push_back(size.AsInt());
  std::vector<std::string> strings;
  std::vector<double> reals;
  std::vector<int64_t> integers;
  for (const Json& item : json["values"].AsArray()) {
    if (dtype == DType::kString) strings.push_back(BytesOf(item.AsString()));
    if (dtype == DType::kBool) integers.push_back(item.AsBool() ? 1 : 0);
    if (IsInteger(dtype)) integers.push_back(item.AsInt());
    if (IsFloat(dtype)) reals.push_back(item.AsDouble());
  }
  if (dtype == DType::kString) return Tensor::OfStrings(shape, strings);
  return Converted(
      IsFloat(dtype) ? Tensor::Of<double>(shape, reals) : Tensor::Of<int64_t>(shape, integers),
      dtype);
}

std::string Describe(const Tensor& tensor) {
  std::string text = fmt::format("{} {}:", tensor.dtype(), tensor.shape());
  if (tensor.dtype() == DType::kString) {
    for (const auto item : tensor.values<std::string_view>()) text += fmt::format(" <{}>", item);
  } else if (IsFloat(tensor.dtype())) {
    for (const double item : ToDoubles(tensor)) text += fmt::format(" {}", item);
  } else {
    for (const int64_t item : ToInts(tensor)) text += fmt::format(" {}", item);
  }
  return text;
}

struct Call {
  Json attributes;
  std::vector<Tensor> tensors;
  Values x;

  std::string Text(const char* name, const char* absent = "") const {
    return attributes[name].is_null() ? absent : attributes[name].AsString();
  }
  int64_t Number(const char* name, int64_t absent = -1) const {
    return attributes[name].is_null() ? absent : attributes[name].AsInt();
  }
  bool Flag(const char* name, bool absent = false) const {
    return attributes[name].is_null() ? absent : attributes[name].AsBool();
  }
  template <typename T>
  std::vector<T> List(const char* name) const {
    std::vector<T> items;
    for (const Json& item : attributes[name].AsArray()) items.push_back(item.AsDouble());
    return items;
  }

  Letters letters() const { return Text("encoding").empty() ? Letters::kAscii : Letters::kUnicode; }
  TextUnit unit() const {
    return Text("unit") == "BYTE" ? TextUnit::kByte : TextUnit::kUtf8Character;
  }
  DType type() const { return DTypeNamed(Text("out_type")).value(); }
  int64_t buckets() const { return Number("num_buckets"); }
  UnicodeErrors errors() const {
    return {Text("errors", "replace"), Number("replacement_char", 0xfffd),
            Flag("replace_control_characters")};
  }
  // Two sparse columns and a dense one.
  std::vector<RaggedRows> columns() const {
    const Value rows = At(x[4], 0, 0);
    return {{x[2], RowSplitsOfSparse(x[0], rows)}, {x[3], RowSplitsOfSparse(x[1], rows)}, {x[6]}};
  }
};

Values Sparse(const RaggedRows& rows) {
  const SparsePlaces places = PlacesOf(rows);
  return {places.indices, rows.values, places.dense_shape};
}

SipKey KeyOf(const std::vector<int64_t>& key) {
  return {static_cast<uint64_t>(key[0]), static_cast<uint64_t>(key[1])};
}

Values BuildNGrams(const Call& c) {
  const RaggedRows grams =
      NGrams({c.x[0], c.x[1]},
             {c.List<int64_t>("ngram_widths"), c.Text("separator"), c.Text("left_pad"),
              c.Text("right_pad"), c.Number("pad_width"), c.Flag("preserve_short_sequences")});
  return {grams.values, grams.row_splits};
}

Values BuildReduceJoin(const Call& c) {
  const std::vector<int64_t> axes = ToInts(c.tensors[1]);
  return {ReduceJoin(c.x[0], {axes.begin(), axes.end()}, c.Text("separator"), c.Flag("keep_dims"))};
}

Values BuildUnicodeDecode(const Call& c) {
  const DecodedText text = UnicodeDecode(c.x[0], c.Text("input_encoding"), c.errors());
  return {text.codes.row_splits, text.codes.values, text.offsets};
}

Values BuildSaltedCross(const Call& c) {
  std::optional<SipKey> key;
  if (ToInts(c.tensors[8])[0] != 0) key = KeyOf(ToInts(c.tensors[9]));
  return Sparse(SaltedCross(c.columns(), ToInts(c.tensors[7])[0], key));
}

Values BuildLookup(const Call& c) {
  const auto table = std::make_shared<LookupTable>(c.tensors[0], c.tensors[1]);
  return {Lookup(table, c.x[2], c.x[3]), LookupSize(*table)};
}

#define ONE(...) [](const Call& c) -> Values { return {__VA_ARGS__}; }
#define SPARSE(...) [](const Call& c) { return Sparse(__VA_ARGS__); }
const std::map<std::string, Values (*)(const Call&)> kBuilders = {
    {"AsString", ONE(AsString(c.x[0], {c.Number("precision"), c.Flag("scientific"),
                                       c.Flag("shortest"), c.Number("width"), c.Text("fill")}))},
    {"Bucketize", ONE(Bucketize(c.x[0], c.List<float>("boundaries")))},
    {"DecodeBase64", ONE(DecodeBase64(c.x[0]))},
    {"DecodePaddedRaw", ONE(DecodeRaw(c.x[0], c.type(), c.Flag("little_endian"), c.x[1]))},
    {"DecodeRaw", ONE(DecodeRaw(c.x[0], c.type(), c.Flag("little_endian", true)))},
    {"DenseBincount",
     ONE(Bincount(c.x[0], c.x[1], {c.x[2].dtype(), c.x[2], c.Flag("binary_output")}))},
    {"EncodeBase64", ONE(EncodeBase64(c.x[0], c.Flag("pad")))},
    {"Lookup", BuildLookup},
    {"RaggedBincount", ONE(Bincount(RaggedRows{c.x[1], c.x[0]}, c.x[2], {c.x[3].dtype(), c.x[3]}))},
    {"ReduceJoin", BuildReduceJoin},
    {"RegexFullMatch", ONE(RegexFullMatch(c.x[0], c.x[1]))},
    {"RegexReplace", ONE(RegexReplace(c.x[0], c.x[1], c.x[2], c.Flag("replace_global", true)))},
    {"SparseCross", SPARSE(HashedCross(c.columns(), c.buckets(), c.Number("hash_key")))},
    {"SparseCrossHashed", BuildSaltedCross},
    {"SparseCrossV2", SPARSE(Cross(c.columns(), c.x[7]))},
    {"StringJoin", ONE(StringJoin(c.x, c.Text("separator")))},
    {"StringLength", ONE(StringLength(c.x[0], c.unit()))},
    {"StringLower", ONE(StringLower(c.x[0], c.letters()))},
    {"StringNGrams", BuildNGrams},
    {"StringSplit", SPARSE(StringSplitAtAny(c.x[0], c.x[1], c.Flag("skip_empty")))},
    {"StringSplitV2", SPARSE(StringSplit(c.x[0], c.x[1], c.Number("maxsplit")))},
    {"StringStrip", ONE(StringStrip(c.x[0]))},
    {"StringToHashBucket", ONE(HashBucketLegacy(c.x[0], c.buckets()))},
    {"StringToHashBucketFast", ONE(HashBucketFast(c.x[0], c.buckets()))},
    {"StringToHashBucketStrong",
     ONE(HashBucketStrong(c.x[0], c.buckets(), KeyOf(c.List<int64_t>("key"))))},
    {"StringToNumber", ONE(StringToNumber(c.x[0], c.type()))},
    {"StringUpper", ONE(StringUpper(c.x[0], c.letters()))},
    {"Substr", ONE(Substring(c.x[0], c.x[1], c.x[2], c.unit()))},
    {"UnicodeDecodeWithOffsets", BuildUnicodeDecode},
    {"UnicodeEncode", ONE(UnicodeEncode({c.x[0], c.x[1]}, c.Text("output_encoding"), c.errors()))},
    {"UnicodeTranscode", ONE(UnicodeTranscode(c.x[0], c.Text("input_encoding"),
                                              c.Text("output_encoding"), c.errors()))},
    {"UnsortedSegmentJoin", ONE(SegmentJoin(c.x[0], c.x[1], c.x[2], c.Text("separator")))},
};
#undef ONE
#undef SPARSE

std::vector<std::string> Replay(const Json& test, bool as_literals) {
  Graph graph;
  Builder builder(graph);
  Call call = {test["attributes"]};
  for (const Json& input : test["inputs"].AsArray()) {
    const Tensor& tensor = call.tensors.emplace_back(TensorOf(input));
    const Value fed = Input(tensor.dtype(), Dims::Filled(tensor.rank(), Dim()));
    call.x.push_back(as_literals ? Literal(tensor) : fed);
  }
  builder.SetOutputs(kBuilders.at(test["op"].AsString())(call));
  Verify(graph);
  std::vector<std::string> results;
  for (const Tensor& result : Interpret(graph, call.tensors)) results.push_back(Describe(result));
  return results;
}

TEST(StringOps, AgreeWithTensorFlow) {
  const Json cases = Json::Parse(Blob::OpenFile("fixtures/text/string_ops.json").ReadAll());
  ASSERT_FALSE(cases.AsArray().empty());
  for (const Json& test : cases.AsArray()) {
    SCOPED_TRACE(test.Dump());
    for (const bool as_literals : {false, true}) {
      if (test["outputs"].is_null()) {
        EXPECT_THROW(Replay(test, as_literals), InputError);
        continue;
      }
      std::vector<std::string> expected;
      for (const Json& output : test["outputs"].AsArray()) {
        expected.push_back(Describe(TensorOf(output)));
      }
      EXPECT_NO_THROW(EXPECT_EQ(Replay(test, as_literals), expected));
    }
  }
}

TEST(LookupTable, GivesRowsAndExportsDistinctKeys) {
  Graph graph;
  Builder builder(graph);
  const auto table = std::make_shared<LookupTable>(Tensor::Of<int32_t>({3}, {7, 9, 7}),
                                                   Tensor::Of<float>({3, 2}, {1, 2, 3, 4, 1, 2}));
  const Value rows = Lookup(table, Ints({9, 8}), Literal(Tensor::Of<float>({2}, {5, 6})));
  EXPECT_EQ(Describe(*rows.literal()), "float32 (2, 2): 3 4 5 6");
  const Values exported = LookupExport(*table);
  EXPECT_EQ(Describe(*exported[0].literal()), "int32 (2,): 7 9");
  EXPECT_EQ(Describe(*exported[1].literal()), "float32 (2, 2): 1 2 3 4");
}

TEST(UnicodeOps, RefuseAnUnknownEncodingByName) {
  Graph graph;
  Builder builder(graph);
  EXPECT_FAILS(UnsupportedError, "Shift_JIS", UnicodeDecode(StringScalar("a"), "Shift_JIS"));
}

}  // namespace
}  // namespace vivace
