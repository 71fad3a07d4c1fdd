// Keras 2's DenseFeatures, and the columns of tf.feature_column that it holds.

#include <algorithm>
#include <map>

#include "base/convert.h"
#include "eval/constants.h"
#include "import/keras/layers/categories.h"
#include "import/keras/layers/common.h"
#include "import/keras/layers/features.h"
#include "ops/array/gather.h"
#include "ops/array/lookup.h"
#include "ops/array/sequence.h"
#include "ops/math/bins.h"
#include "ops/text/hashing.h"

namespace vivace::keras {
namespace {

class Column {
 public:
  explicit Column(Json entry) : entry_(std::move(entry)) {}

  bool Is(std::string_view kind) const {
    return entry_["class_name"] == fmt::format("{}Column", kind);
  }
  const Json& entry() const { return entry_; }
  Object operator[](std::string_view key) const { return Object::FromJson(entry_["config"][key]); }
  // The key of one that reads an input. A cross may also name an input by itself.
  std::string key() const {
    return entry_.is_string() ? entry_.AsString() : (*this)["key"].AsString();
  }

  // Those that it is made from. The crosses within a cross are taken apart.
  std::vector<Column> Parts() const {
    const Json& config = entry_["config"];
    for (const char* key : {"source_column", "categorical_column"}) {
      if (config.Find(key)) return {Column(config[key])};
    }
    std::vector<Column> parts;
    if (!Is("Crossed")) return parts;
    const Json& keys = config.At("keys");
    for (const Json& key : (keys.is_array() ? keys : keys.At("items")).AsArray()) {
      const Column part(key);
      for (const Column& leaf : part.Is("Crossed") ? part.Parts() : std::vector{part})
        parts.push_back(leaf);
    }
    return parts;
  }
  Column Source() const {
    const std::vector<Column> parts = Parts();
    if (parts.size() != 1) Fail<FormatError>("column {} has no source", entry_.Excerpt());
    return parts[0];
  }

  // The layer's output has its columns in the order of these.
  std::string Name() const {
    if (Is("Bucketized")) return Source().Name() + "_bucketized";
    if (Is("Embedding")) return Source().Name() + "_embedding";
    if (Is("Indicator")) return Source().Name() + "_indicator";
    if (Is("WeightedCategorical")) {
      return Source().Name() + "_weighted_by_" + (*this)["weight_feature_key"].AsString();
    }
    if (!Is("Crossed")) return key();
    std::vector<std::string> names;
    for (const Column& part : Parts()) names.push_back(part.Name());
    std::ranges::sort(names);
    std::string joined;
    for (const std::string& name : names) joined += (joined.empty() ? "" : "_X_") + name;
    return joined;
  }

 private:
  Json entry_;
};

// Each row has a few ids. One that is missing has the weight 0, and the id 0.
struct Categories {
  Value ids;
  Value weights;
  int64_t count;
};

class Encoder {
 public:
  Encoder(const Layer& layer, Object table)
      : layer_(layer), table_(std::move(table)), specs_(InputsOfDenseFeatures(layer)) {}

  Value Dense(const Column& column) const {
    if (column.Is("Numeric")) return Cast(Input(column.key()), DType::kFloat32);
    if (column.Is("Embedding")) return Embedded(column);
    const Categories x = Categorical(column.Is("Indicator") ? column.Source() : column);
    return Bincount(x.ids, Int(x.count), {.weights = x.weights});
  }

 private:
  Value Input(const std::string& key) const { return ColumnOf(table_, specs_, key); }

  Value Embedded(const Column& column) const {
    const Categories x = Categorical(column.Source());
    const Dims dims = {x.count, column["dimension"].AsInt()};
    Value rows = Gather(layer_.Weight(column.Name(), dims), x.ids);
    if (!column["max_norm"].is_none()) {
      const Value most = column["max_norm"].ToValue(rows.dtype());
      rows = rows * most / Maximum(Sqrt(Sum(Square(rows), {-1}, true)), most);
    }
    const Object combiner = column["combiner"].Or("mean");
    const Value weights = ExpandDims(combiner == "sum" ? x.weights : Relu(x.weights), -1);
    const Value sum = Sum(rows * weights, {1});
    if (combiner == "sum") return sum;
    const Value total = combiner == "mean" ? Sum(weights, {1}) : Sqrt(Sum(Square(weights), {1}));
    const Value zero = Scalar(0, sum.dtype());
    return Select(Equal(total, zero), zero, sum / total);
  }

  Categories Categorical(const Column& column) const {
    if (column.Is("Bucketized")) return Buckets(column);
    if (column.Is("Crossed")) return Crossed(column);
    if (column.Is("WeightedCategorical")) {
      Categories x = Categorical(column.Source());
      x.weights = x.weights * Cast(Input(column["weight_feature_key"].AsString()), DType::kFloat32);
      return x;
    }
    Value x = Input(column.key());
    const bool is_text = x.dtype() == DType::kString;
    if (!is_text) x = Cast(x, DType::kInt64);
    const auto [ids, count] = IdsOf(column, x);
    const Value missing = (is_text ? Object("") : Object(-1)).ToValue(x.dtype());
    const Value present = And(NotEqual(x, missing), GreaterEqual(ids, Int(0)));
    return {Select(present, ids, Int(0)), Cast(present, DType::kFloat32), count};
  }

  static std::pair<Value, int64_t> IdsOf(const Column& column, Value x) {
    if (column.Is("HashedCategorical")) {
      const int64_t count = column["hash_bucket_size"].AsInt();
      return {BucketOf(x, count, {}), count};
    }
    if (column.Is("IdentityCategorical")) {
      const int64_t count = column["number_buckets"].AsInt();
      if (column["default_value"].is_none()) return {x, count};
      const Value fits = And(GreaterEqual(x, Int(0)), Less(x, Int(count)));
      return {Select(fits, x, Int(column["default_value"].AsInt())), count};
    }
    const std::optional<Tensor> words =
        EvaluateLiteral(column["vocabulary_list"].ToValue(x.dtype()));
    const int64_t count = words.value().size();
    Tensor numbers = Tensor::Uninitialized(DType::kInt64, {count});
    for (int64_t i = 0; i < count; ++i) numbers.data<int64_t>()[i] = i;
    const int64_t spare = column["num_oov_buckets"].Or(0).AsInt();
    const Value unknown = spare > 0 ? BucketOf(x, spare, {}) + Int(count)
                                    : Int(column["default_value"].Or(-1).AsInt());
    return {Lookup(std::make_shared<LookupTable>(words.value(), numbers), x, unknown),
            (Dim(count) + spare).value()};
  }

  // Each of the numbers in a row has buckets of its own.
  Categories Buckets(const Column& column) const {
    const Value x = Input(column.Source().key());
    std::vector<float> boundaries;
    for (const Object& one : column["boundaries"].Flatten()) {
      boundaries.push_back(static_cast<float>(one.AsDouble()));
    }
    const int64_t each = std::ssize(boundaries) + 1;
    const Value ids =
        Cast(Bucketize(x, boundaries), DType::kInt64) + Iota(Int(x.size(1))) * Int(each);
    return {ids, Fill(ShapeOf(ids), 1, DType::kFloat32), (x.dim(1) * each).value()};
  }

  Categories Crossed(const Column& column) const {
    std::vector<RaggedRows> columns;
    Value weights;
    for (const Column& part : column.Parts()) {
      const auto [values, present] = Crossable(part);
      columns.push_back({values});
      if (weights) weights = ExpandDims(weights, -1) * ExpandDims(present, 1);
      weights = weights ? Reshape(weights, {SizeOf(values, 0), -1}) : present;
    }
    if (!weights) Fail<FormatError>("it crosses nothing");
    const int64_t count = column["hash_bucket_size"].AsInt();
    const Object key = column["hash_key"];
    const RaggedRows ids =
        HashedCross(columns, count, key.is_none() ? kDefaultCrossKey : key.AsInt());
    return {Reshape(ids.values, ShapeOf(weights)), weights, count};
  }

  // An unknown word is crossed as its id of -1, though alone it would count for nothing.
  std::pair<Value, Value> Crossable(const Column& part) const {
    if (part.Is("Bucketized")) return {Buckets(part).ids, Buckets(part).weights};
    Value x = Input(part.key());
    const bool is_text = x.dtype() == DType::kString;
    if (!is_text) x = Cast(x, DType::kInt64);
    if (part.entry().is_string()) return {x, Fill(ShapeOf(x), 1, DType::kFloat32)};
    const Value missing = (is_text ? Object("") : Object(-1)).ToValue(x.dtype());
    return {IdsOf(part, x).first, Cast(NotEqual(x, missing), DType::kFloat32)};
  }

  const Layer& layer_;
  Object table_;
  std::vector<TensorSpec> specs_;
};

std::map<std::string, Column> ColumnsOf(const Layer& layer) {
  std::map<std::string, Column> columns;
  for (const Json& entry : layer.config().At("feature_columns").AsArray()) {
    columns.emplace(Column(entry).Name(), entry);
  }
  return columns;
}

Object DenseFeatures(Layer& layer, const Arguments& arguments) {
  const Encoder encoder(layer, arguments.Get(0, "features"));
  Values parts;
  for (const auto& column : ColumnsOf(layer)) parts.push_back(encoder.Dense(column.second));
  return Concat(parts, 1);
}

void AddInputs(const Column& column, std::map<std::string, TensorSpec>& specs) {
  const auto add = [&](const std::string& key, const Object& dtype, int64_t width = 1) {
    specs[key] = {key, dtype.AsDType(), Shape{kAnySize, width}};
  };
  if (column.entry().is_string()) {
    if (!specs.contains(column.key())) add(column.key(), "string");
  } else if (column.Is("Numeric")) {
    if (!column["normalizer_fn"].is_none()) {
      Fail<UnsupportedError>("the code of the normalizer_fn of {} is not in the file",
                             Quote(column.key()));
    }
    const std::vector<int64_t> shape = column["shape"].AsInts();
    add(column.key(), column["dtype"],
        Product(DimsOfDeclared({shape.begin(), shape.end()})).value());
  } else if (column.Is("IdentityCategorical")) {
    add(column.key(), "int64");
  } else if (column.Is("HashedCategorical") || column.Is("VocabularyListCategorical")) {
    add(column.key(), column["dtype"]);
  } else if (column.Is("WeightedCategorical")) {
    add(column["weight_feature_key"].AsString(), "float32");
  } else if (!column.Is("Bucketized") && !column.Is("Crossed") && !column.Is("Embedding") &&
             !column.Is("Indicator")) {
    Fail<UnsupportedError>("a {} is not computed", column.entry()["class_name"].Excerpt());
  }
  for (const Column& part : column.Parts()) AddInputs(part, specs);
}

void BuildDenseFeatures(Layer& layer) {
  InputsOfDenseFeatures(layer);
  for (const auto& [name, column] : ColumnsOf(layer)) {
    if (column.Is("Embedding")) layer.AddWeight(name, column["trainable"].Or(true).AsBool());
  }
}

constexpr LayerKind kLayers[] = {{"DenseFeatures", DenseFeatures, kNoAutocast, BuildDenseFeatures}};

}  // namespace

LayerTable FeatureColumnLayers() { return kLayers; }

std::vector<TensorSpec> InputsOfDenseFeatures(const Layer& layer) {
  std::map<std::string, TensorSpec> named;
  for (const Json& entry : layer.config().At("feature_columns").AsArray())
    AddInputs(Column(entry), named);
  std::vector<TensorSpec> specs;
  specs.reserve(named.size());
  for (const auto& one : named) specs.push_back(one.second);
  return specs;
}

}  // namespace vivace::keras
