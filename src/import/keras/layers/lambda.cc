#include "base/fail.h"
#include "import/keras/lambda/function.h"
#include "import/keras/layer_table.h"
#include "ops/math/unary.h"

namespace vivace::keras {
namespace {

using lambda::SavedFunction;

SavedFunction FunctionOf(const Layer& layer) {
  return {layer.config().At("function"), layer.config()["module"], layer.config()["globals"]};
}

std::optional<SavedFunction> MaskFunctionOf(const Layer& layer) {
  if (layer.config()["mask"].is_null()) return std::nullopt;
  return SavedFunction(layer.config()["mask"], layer.config()["mask_module"]);
}

// Nested as the inputs are, or None if no input has one.
Object MasksOf(const Arguments& arguments) {
  size_t index = 0;
  bool any = false;
  const Object masks = arguments.Get(0, "inputs").Map([&](const Object& /*input*/) {
    const Value mask = MaskOf(arguments, index++);
    any |= static_cast<bool>(mask);
    return Object(mask);
  });
  return any ? masks : Object();
}

void SetMasks(const Object::Items& outputs, const Object::Items& masks) {
  for (size_t i = 0; i < outputs.size() && i < masks.size(); ++i) {
    if (masks[i].is_none() || outputs[i].tensor().mask) continue;
    outputs[i].tensor().mask = Cast(masks[i].ToValue(), DType::kBool);
  }
}

Object Lambda(Layer& layer, const Arguments& given) {
  const SavedFunction function = FunctionOf(layer);
  const Object inputs = given.Get(0, "inputs");
  Arguments arguments = {{inputs}};
  const Object options = layer.Option("arguments").Or(Object::Dict({}, {}));
  for (size_t i = 0; i < options.keys().size(); ++i) {
    arguments.keywords.emplace_back(options.keys()[i], options.items()[i]);
  }
  if (function.HasParameter("mask")) arguments.keywords.emplace_back("mask", MasksOf(given));
  if (function.HasParameter("training")) {
    arguments.keywords.emplace_back("training", given.Get("training").AsBool());
  }
  Object result = function.Call(arguments, layer.version()).Map([](const Object& output) {
    return output.is_tensor() ? output : Object(output.ToValue());
  });
  if (const std::optional<SavedFunction> mask = MaskFunctionOf(layer)) {
    SetMasks(result.Flatten(), mask->Call({{inputs, MasksOf(given)}}, layer.version()).Flatten());
  }
  return result;
}

void BuildLambda(Layer& layer) {
  FunctionOf(layer);
  MaskFunctionOf(layer);
}

constexpr LayerKind kLayers[] = {{"Lambda", Lambda, 0, BuildLambda}};

}  // namespace

LayerTable LambdaLayers() { return kLayers; }

}  // namespace vivace::keras
