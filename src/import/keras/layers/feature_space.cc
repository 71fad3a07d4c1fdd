// keras.utils.FeatureSpace, saved by itself. Within a model it is saved as the layers it is made
// of.

#include <algorithm>
#include <map>

#include "import/keras/layers/categories.h"
#include "import/keras/layers/common.h"
#include "import/keras/layers/features.h"
#include "import/keras/layers/vocabulary.h"
#include "ops/math/bins.h"
#include "ops/text/hashing.h"

namespace vivace::keras {
namespace {

int64_t CategoryCount(const Layer& preprocessor) {
  if (preprocessor.class_name().ends_with("Lookup")) return Vocabulary(preprocessor).size();
  return preprocessor.Count(preprocessor.Option("num_tokens").is_none() ? "num_bins"
                                                                        : "num_tokens");
}

Value MultiHot(Value ids, int64_t count) { return Bincount(ids, Int(count), {.binary = true}); }

using Features = std::map<std::string, Value>;

// The crosses of features that are not encoded yet.
Features Crosses(const Layer& layer, const Features& features) {
  Features crosses;
  if (layer.config()["crosses"].is_null()) return crosses;
  for (const Json& entry : layer.config()["crosses"].AsArray()) {
    const Json& cross = entry.At("config");
    std::string name;
    std::vector<RaggedRows> columns;
    for (const Json& part : cross.At("feature_names").AsArray()) {
      const auto found = features.find(part.AsString());
      if (found == features.end()) Fail<FormatError>("it has no feature {}", part.Excerpt());
      name += (name.empty() ? "" : "_X_") + found->first;
      columns.push_back({found->second});
    }
    const int64_t bins = cross.At("crossing_dim").AsInt();
    const Value ids =
        Reshape(HashedCross(columns, bins).values, {SizeOf(columns.at(0).values, 0), 1});
    crosses[name] = cross["output_mode"] == "one_hot" ? MultiHot(ids, bins) : ids;
  }
  return crosses;
}

Object FeatureSpace(Layer& layer, const Arguments& arguments) {
  const std::vector<TensorSpec> specs = InputsOfFeatureSpace(layer);
  Features plain;
  Features encoded;
  for (size_t i = 0; const auto& [name, feature] : layer.config().At("features").AsObject()) {
    Layer& preprocessor = *layer.children()[i++].layer;
    const Value x = preprocessor.Call(ColumnOf(arguments.Get(0, "data"), specs, name)).ToValue();
    plain[name] = x;
    encoded[name] = feature["config"]["output_mode"] == "one_hot"
                        ? MultiHot(x, CategoryCount(preprocessor))
                        : x;
  }
  std::vector<std::string> names;
  Values values;
  for (const Features& group : {encoded, Crosses(layer, plain)}) {
    for (const auto& [name, value] : group) names.push_back(name), values.push_back(value);
  }
  if (layer.Option("output_mode") == "dict")
    return Object::Dict(names, Object::List(values).items());
  for (Value& value : values) value = Cast(value, DType::kFloat32);
  return Concat(values, -1);
}

void BuildFeatureSpace(Layer& layer) {
  for (const auto& feature : layer.config().At("features").AsObject()) {
    layer.AddChild("preprocessors", feature.second.At("config").At("preprocessor"), true);
  }
}

Object Joined(Layer& layer, const Arguments& arguments) {
  return Concat(arguments.Get(0, "inputs").ToValues(), layer.Option("axis").Or(-1).AsAxis());
}

constexpr LayerKind kLayers[] = {
    {"FeatureSpace", FeatureSpace, kNoAutocast, BuildFeatureSpace},
    {"TFDConcat", Joined},
    {"TFDIdentity", PassThrough},
};

}  // namespace

LayerTable FeatureSpaceLayers() { return kLayers; }

std::vector<TensorSpec> InputsOfFeatureSpace(const Layer& layer) {
  std::vector<TensorSpec> specs;
  for (const auto& [name, feature] : layer.config().At("features").AsObject()) {
    specs.push_back(
        {name, Object::FromJson(feature["config"]["dtype"]).AsDType(), Shape{kAnySize, 1}});
  }
  std::ranges::sort(specs, {}, &TensorSpec::name);
  return specs;
}

Value ColumnOf(const Object& table, const std::vector<TensorSpec>& specs, std::string_view name) {
  const Object::Items columns = table.kind() == Object::kDict ? table.items() : table.Flatten();
  const size_t place = table.kind() == Object::kDict
                           ? std::ranges::find(table.keys(), name) - table.keys().begin()
                           : std::ranges::find(specs, name, &TensorSpec::name) - specs.begin();
  if (place >= columns.size()) Fail<FormatError>("it is given no column {}", Quote(name));
  RefuseSparse(columns[place].tensor());
  const Value x = columns[place].ToValue();
  return x.rank() == 2 ? x : Reshape(x, {SizeOf(x, 0), x.rank() == 1 ? 1 : -1});
}

}  // namespace vivace::keras
