#include "ops/text/example.h"

#include <algorithm>

#include "import/tensorflow/ops/families.h"
#include "ops/control/effects.h"
#include "ops/ragged/ragged.h"
#include "ops/text/split.h"

namespace vivace::tensorflow {
namespace {

// Parses the features of one node, and gathers its results in the order of its outputs.
class Parser {
 public:
  // One example by itself gives results without the axis of the batch.
  explicit Parser(const Call& op)
      : op_(op),
        single_(op.node().op.starts_with("ParseSingle") || (op[0].ranked() && op[0].rank() == 0)),
        examples_(single_ ? Reshape(op[0], {1}) : op.Ranked(0, 1)) {}

  const Values& results() const { return results_; }

  // Adds all the indices, then all the values, then all the shapes.
  void AddSparse(const std::vector<std::string>& keys, std::string_view types, bool lists = false) {
    Values parts[3];
    for (const RaggedFeature& feature :
         ParseRaggedFeatures(examples_, Features(keys, op_.Types(types)), lists)) {
      auto [indices, shape] = PlacesOf({feature.values, feature.value_splits});
      if (lists) {
        const SparsePlaces steps =
            PlacesOf({RowLengths(feature.value_splits), feature.step_splits});
        indices = Concat({Gather(steps.indices, Column(indices, 0)), Slice(indices, 1, 1)}, 1);
        shape = Concat({steps.dense_shape, Slice(shape, 0, 1)}, 0);
      }
      parts[0].push_back(single_ ? Slice(indices, 1, 1) : indices);
      parts[1].push_back(feature.values);
      parts[2].push_back(single_ ? Slice(shape, 0, 1) : shape);
    }
    for (const Values& part : parts) Add(part);
  }

  // Adds all the values, then the splits into examples, then for lists those into steps.
  void AddRagged(const std::vector<std::string>& keys, const std::string& prefix,
                 bool lists = false) {
    const std::vector<Feature> features = Features(keys, op_.Types(prefix + "ragged_value_types"));
    const std::vector<Feature> splits = Features(keys, op_.Types(prefix + "ragged_split_types"));
    Values parts[3];
    for (const RaggedFeature& feature : ParseRaggedFeatures(examples_, features, lists)) {
      const DType dtype = splits[parts[0].size()].dtype;
      parts[0].push_back(feature.values);
      if (lists) parts[1].push_back(Cast(feature.step_splits, dtype));
      parts[2].push_back(Cast(feature.value_splits, dtype));
    }
    for (const Values& part : parts) Add(part);
  }

  // The defaults are the last inputs, but for `after` more.
  void AddDense(const std::vector<std::string>& keys, std::string_view shapes, int after = 0) {
    const int count = static_cast<int>(keys.size());
    const Values defaults = op_.Inputs(op_.count() - after - count, count);
    std::vector<DType> dtypes;
    for (const Value fallback : defaults) dtypes.push_back(fallback.dtype());
    const std::vector<Feature> features = Shaped(Features(keys, dtypes), shapes);
    std::vector<Feature> fixed;
    Values fixed_defaults;
    for (int i = 0; i < count; ++i) {
      if (IsOpen(features[i])) continue;
      fixed.push_back(features[i]);
      fixed_defaults.push_back(defaults[i]);
    }
    const Values parsed = ParseDenseFeatures(examples_, fixed, fixed_defaults);
    for (int i = 0, next = 0; i < count; ++i) {
      results_.push_back(
          Unbatched(IsOpen(features[i]) ? ParseOpen(features[i], defaults[i]) : parsed[next++]));
    }
  }

  // Adds all the values, padded to the most steps, then all the numbers of steps.
  void AddDenseLists(const std::vector<std::string>& keys,
                     const std::vector<std::string>& optional) {
    std::vector<Feature> features =
        Shaped(Features(keys, op_.Types("feature_list_dense_types")), "feature_list_dense_shapes");
    for (Feature& feature : features)
      feature.required = std::count(optional.begin(), optional.end(), feature.name) == 0;
    Values lengths;
    for (const RaggedFeature& list : ParseRaggedFeatures(examples_, features, true)) {
      const Feature& feature = features[lengths.size()];
      Assert(Equal(RowLengths(list.value_splits), Int(ElementCount(feature.shape))),
             fmt::format("each step of {} must have shape {}", Quote(feature.name), feature.shape));
      const Value steps = InItems(list.values, SizeOf(list.value_splits, 0) - 1, feature.shape);
      results_.push_back(Unbatched(Padded(steps, list.step_splits, ZeroOf(feature.dtype))));
      lengths.push_back(Unbatched(RowLengths(list.step_splits)));
    }
    Add(lengths);
  }

 private:
  static bool IsOpen(const Feature& feature) {
    return !feature.shape.empty() && feature.shape[0] == kAnySize;
  }

  static std::vector<Feature> Features(const std::vector<std::string>& keys,
                                       const std::vector<DType>& dtypes) {
    if (keys.size() != dtypes.size()) Fail<InputError>("its keys and types differ in number");
    std::vector<Feature> features;
    for (size_t i = 0; i < keys.size(); ++i) features.push_back({keys[i], dtypes[i]});
    return features;
  }

  std::vector<Feature> Shaped(std::vector<Feature> features, std::string_view attribute) const {
    const std::vector<std::optional<Shape>> shapes = op_.DeclaredShapes(attribute);
    if (shapes.size() != features.size()) Fail<InputError>("its keys and shapes differ in number");
    for (size_t i = 0; i < shapes.size(); ++i) features[i].shape = shapes[i].value_or(Shape());
    return features;
  }

  static Value InItems(Value values, Value count, const Shape& item) {
    return Reshape(values, {count, Ints({item.begin(), item.end()})});
  }

  Value Padded(Value items, Value splits, Value fill) const {
    return PadRows(items, splits, SizeOf(examples_, 0), LongestRow(splits), fill);
  }

  // A feature with any number of items, padded to the most.
  Value ParseOpen(const Feature& feature, Value fill) const {
    const RaggedFeature parsed = ParseRaggedFeatures(examples_, {feature}, false)[0];
    const Value size = Int(ElementCount(feature.shape.From(1)));
    Assert(
        Equal(Binary(BinaryFn::kMod, parsed.value_splits, size), Int(0)),
        fmt::format("the values of {} do not fill shape {}", Quote(feature.name), feature.shape));
    const Value items =
        InItems(parsed.values, SizeOf(parsed.values, 0) / size, feature.shape.From(1));
    return Padded(items, parsed.value_splits / size, Reshape(fill, Ints({})));
  }

  Value Unbatched(Value x) const { return single_ ? Squeeze(x, {0}) : x; }
  void Add(const Values& values) { results_.insert(results_.end(), values.begin(), values.end()); }

  const Call& op_;
  bool single_;
  Value examples_;
  Values results_;
};

// The first ops take each key as an input of its own.
std::vector<std::string> KeysFrom(const Call& op, int& next, std::string_view count) {
  std::vector<std::string> keys;
  for (int64_t i = op.Int(count, 0); i > 0; --i) {
    for (std::string& key : op.KnownTexts(next++)) keys.push_back(std::move(key));
  }
  return keys;
}

Results ParseExample(const Call& op) {
  Parser parser(op);
  int next = 2;
  parser.AddSparse(KeysFrom(op, next, "Nsparse"), "sparse_types");
  parser.AddDense(KeysFrom(op, next, "Ndense"), "dense_shapes");
  return parser.results();
}

Results ParseExampleV2(const Call& op) {
  Parser parser(op);
  parser.AddSparse(op.KnownTexts(2), "sparse_types");
  parser.AddDense(op.KnownTexts(3), "dense_shapes");
  parser.AddRagged(op.KnownTexts(4), "");
  return parser.results();
}

Results ParseSingleExample(const Call& op) {
  Parser parser(op);
  parser.AddSparse(op.Texts("sparse_keys"), "sparse_types");
  parser.AddDense(op.Texts("dense_keys"), "dense_shapes");
  return parser.results();
}

Results ParseSequence(const Call& op) {
  Parser parser(op);
  parser.AddSparse(op.Texts("context_sparse_keys"), "context_sparse_types");
  parser.AddDense(op.Texts("context_dense_keys"), "context_dense_shapes");
  parser.AddSparse(op.Texts("feature_list_sparse_keys"), "feature_list_sparse_types", true);
  parser.AddDenseLists(op.Texts("feature_list_dense_keys"),
                       op.Texts("feature_list_dense_missing_assumed_empty"));
  return parser.results();
}

Results ParseSingleSequence(const Call& op) {
  Parser parser(op);
  int next = 2;
  parser.AddSparse(KeysFrom(op, next, "Ncontext_sparse"), "context_sparse_types");
  parser.AddDense(KeysFrom(op, next, "Ncontext_dense"), "context_dense_shapes", 1);
  parser.AddSparse(KeysFrom(op, next, "Nfeature_list_sparse"), "feature_list_sparse_types", true);
  parser.AddDenseLists(KeysFrom(op, next, "Nfeature_list_dense"), op.KnownTexts(1));
  return parser.results();
}

Results ParseSequenceV2(const Call& op) {
  const std::vector<std::string> dense_lists = op.KnownTexts(6);
  const std::vector<int64_t> may_lack = op.KnownInts(8);
  std::vector<std::string> optional;
  for (size_t i = 0; i < std::min(dense_lists.size(), may_lack.size()); ++i) {
    if (may_lack[i] != 0) optional.push_back(dense_lists[i]);
  }
  Parser parser(op);
  parser.AddSparse(op.KnownTexts(2), "context_sparse_types");
  parser.AddDense(op.KnownTexts(3), "context_dense_shapes");
  parser.AddRagged(op.KnownTexts(4), "context_");
  parser.AddSparse(op.KnownTexts(5), "feature_list_sparse_types", true);
  parser.AddDenseLists(dense_lists, optional);
  parser.AddRagged(op.KnownTexts(7), "feature_list_", true);
  return parser.results();
}

constexpr std::string_view kExampleOutputs =
    "sparse_indices*sparse_types sparse_values*sparse_types sparse_shapes*sparse_types "
    "dense_values*Tdense ragged_values*ragged_value_types ragged_row_splits";

constexpr std::string_view kSequenceOutputs =
    "context_sparse_indices*Ncontext_sparse context_sparse_values*Ncontext_sparse "
    "context_sparse_shapes*Ncontext_sparse context_dense_values*Tcontext_dense "
    "context_ragged_values*context_ragged_value_types "
    "context_ragged_row_splits*context_ragged_value_types "
    "feature_list_sparse_indices*Nfeature_list_sparse "
    "feature_list_sparse_values*Nfeature_list_sparse "
    "feature_list_sparse_shapes*Nfeature_list_sparse feature_list_dense_values*Nfeature_list_dense "
    "feature_list_dense_lengths*Nfeature_list_dense "
    "feature_list_ragged_values*feature_list_ragged_value_types "
    "feature_list_ragged_outer_splits*feature_list_ragged_value_types "
    "feature_list_ragged_inner_splits";

constexpr OpDef kOps[] = {
    {"ParseExample", ParseExample, kExampleOutputs},
    {"ParseExampleV2", ParseExampleV2, kExampleOutputs},
    {"ParseSingleExample", ParseSingleExample, kExampleOutputs},
    {"ParseSequenceExample", ParseSequence, kSequenceOutputs},
    {"ParseSingleSequenceExample", ParseSingleSequence, kSequenceOutputs},
    {"ParseSequenceExampleV2", ParseSequenceV2, kSequenceOutputs},
};

}  // namespace

OpTable ExampleOps() { return kOps; }

}  // namespace vivace::tensorflow
