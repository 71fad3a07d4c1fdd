#include "import/keras/inputs.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "graph/builder.h"
#include "import/keras/layers/features.h"
#include "import/keras/layers/traced.h"
#include "import/keras/network.h"

namespace vivace::keras {
namespace {

Shape DeclaredIn(const Object& sizes, std::string_view input) {
  Shape shape;
  for (const Object& size : sizes.items()) {
    if (!size.is_none() && (size.kind() != Object::kInt || size.AsInt() < 0)) {
      Fail<FormatError>("axis {} of input {} is neither a size nor null", shape.size(),
                        Quote(input));
    }
    shape.push_back(size.Or(kAnySize).AsInt());
  }
  return shape;
}

Object ShapeOption(const Layer& layer) {
  return layer.Option("batch_shape").Or(layer.Option("batch_input_shape"));
}

// From an InputLayer, or the first layer of an old Sequential model.
TensorSpec SpecFrom(const Layer& layer, std::string name, const Object& shape) {
  const Object dtype = layer.Option("dtype");
  TensorSpec spec{std::move(name), dtype.is_string() ? dtype.AsDType() : layer.dtype()};
  if (!shape.is_none()) spec.shape = DeclaredIn(shape, spec.name);
  if (layer.class_name() == "InputLayer" && layer.Option("ragged", false)) {
    // As in Keras, the axes up to the last one of unknown size are ragged.
    for (int axis = 1; spec.shape && axis < spec.shape->size(); ++axis) {
      if (axis == 1 || (*spec.shape)[axis] == kAnySize) spec.ragged_rank = axis;
    }
  }
  return spec;
}

bool TakesTable(const Layer& layer) {
  return layer.class_name() == "FeatureSpace" || layer.class_name() == "DenseFeatures";
}

std::vector<TensorSpec> SpecsOf(const Layer& model);

std::vector<TensorSpec> SpecsOfFunctional(const Layer& model) {
  const Network network(model);
  const Object names = network.InputNames();
  std::vector<TensorSpec> specs;
  for (const Object& name : names.Flatten()) {
    const Layer& layer = network.LayerNamed(name.AsString());
    specs.push_back(SpecFrom(layer, layer.name(), ShapeOption(layer)));
  }
  if (names.kind() == Object::kDict && names.keys().size() == specs.size()) {
    std::vector<std::string> keys = names.keys();
    std::sort(keys.begin(), keys.end());
    for (size_t i = 0; i < keys.size(); ++i) specs[i].name = keys[i];
  }
  return specs;
}

std::vector<TensorSpec> SpecsOfSequential(const Layer& model) {
  if (model.children().empty()) Fail<FormatError>("the model has no layers");
  const Layer& first = *model.children()[0].layer;
  if (TakesTable(first)) return SpecsOf(first);
  if (first.class_name() == "InputLayer")
    return {SpecFrom(first, first.name(), ShapeOption(first))};
  const Object shape = ShapeOption(first)
                           .Or(model.Option("build_input_shape"))
                           .Or(Object::FromJson(model.entry()["build_config"]["input_shape"]));
  if (shape.is_none() && first.is_model()) return SpecsOf(first);
  if (shape.is_none()) {
    Fail<UnsupportedError>(
        "the model does not say what shape its input has. Start it with keras.Input");
  }
  return {SpecFrom(first, first.name() + "_input", shape)};
}

std::vector<TensorSpec> SpecsOfTraced(const Layer& model) {
  std::vector<TensorSpec> specs;
  for (const Json& entry : model.config().At("inputs").AsArray()) {
    const std::shared_ptr<Layer> input = Layer::Make(model.context(), entry);
    specs.push_back(SpecFrom(*input, input->name(), ShapeOption(*input)));
  }
  return specs;
}

std::vector<TensorSpec> SpecsOf(const Layer& model) {
  if (IsTraced(model)) return SpecsOfTraced(model);
  if (TakesTable(model)) {
    return model.class_name() == "FeatureSpace" ? InputsOfFeatureSpace(model)
                                                : InputsOfDenseFeatures(model);
  }
  if (model.config().Find("input_layers") && model.is_model()) return SpecsOfFunctional(model);
  if (model.is_model()) return SpecsOfSequential(model);
  Fail<UnsupportedError>(
      "the file holds a {}, not a Sequential or functional model. Export a SavedModel",
      model.class_name());
}

bool HasUnsortedDict(const Object& nest) {
  if (nest.kind() == Object::kDict && !std::ranges::is_sorted(nest.keys())) return true;
  return (nest.kind() == Object::kDict || nest.is_sequence()) &&
         std::ranges::any_of(nest.items(), HasUnsortedDict);
}

Object AddRagged(const TensorSpec& spec, Dim batch) {
  Dims dims = DimsOfDeclared(*spec.shape).From(spec.ragged_rank);
  dims[0] = Dim();
  KerasTensor tensor{Input(spec.dtype, dims)};
  for (int axis = 0; axis < spec.ragged_rank; ++axis) {
    tensor.splits.push_back(Input(DType::kInt64, Dims{axis == 0 ? batch + 1 : Dim()}));
  }
  return tensor;
}

}  // namespace

bool NeedsInputNames(const Layer& model) {
  if (IsTraced(model)) return model.Option("by_name", false);
  if (!model.is_model()) return TakesTable(model);
  if (model.config().Find("input_layers")) return HasUnsortedDict(Network(model).InputNames());
  return !model.children().empty() && NeedsInputNames(*model.children()[0].layer);
}

Object::Items AddInputs(const Layer& model, std::vector<TensorSpec>& specs) {
  specs = SpecsOf(model);
  const auto& layers = model.context().layers;
  const auto any_layer = [&](std::string_view option) {
    return std::any_of(layers.begin(), layers.end(), [&](const auto& layer) {
      const Json& value = layer->config()[option];
      return value.is_bool() && value.AsBool();
    });
  };
  // Keras holds a model to its declared batch size only if it has state of that size.
  const bool is_stateful = any_layer("stateful") || any_layer("fixed_batch");
  const bool is_batch_major = !any_layer("time_major");

  std::map<int64_t, Dim> batches;  // One for each size that is declared.
  Object::Items inputs;
  for (TensorSpec& spec : specs) {
    std::optional<Dims> dims;
    if (spec.shape) dims = DimsOfDeclared(*spec.shape);
    if (dims && !dims->empty() && !is_stateful && is_batch_major) {
      (*dims)[0] = batches.try_emplace((*spec.shape)[0], Dim::NewSymbol()).first->second;
      (*spec.shape)[0] = kAnySize;
    }
    inputs.push_back(spec.ragged_rank > 0 ? AddRagged(spec, (*dims)[0]) : Input(spec.dtype, dims));
  }
  return inputs;
}

}  // namespace vivace::keras
