#include "import/keras/layers/custom.h"

#include <algorithm>

#include "base/fail.h"

namespace vivace::keras {
namespace {

// A registered class is stored as "package>Class".
const CustomLayer* FunctionFor(const Layer& layer) {
  const CustomLayers& given = layer.context().custom_layers;
  const std::string& class_name = layer.class_name();
  const Json& registered = layer.entry()["registered_name"];
  for (const std::string& key :
       {layer.name(), registered.is_string() ? registered.AsString() : class_name, class_name,
        class_name.substr(class_name.rfind('>') + 1)}) {
    if (const auto found = given.find(key); found != given.end()) return &found->second;
  }
  return nullptr;
}

void AddInputs(const Object& argument, CustomCall& call) {
  for (const Object& leaf : argument.Flatten()) {
    if (!leaf.is_tensor()) continue;
    call.inputs.push_back(leaf.ToValue());
    call.masks.push_back(leaf.tensor().mask);
  }
}

Object Custom(Layer& layer, const Arguments& arguments) {
  CustomCall call{layer.name(), layer.class_name(), layer.config()};
  for (const auto& slot : layer.slots())
    call.weights.emplace_back(slot->name, layer.Weight(slot->name));
  for (const Object& argument : arguments.positional) AddInputs(argument, call);
  for (const auto& [name, argument] : arguments.keywords) {
    if (name != "mask") AddInputs(argument, call);
  }
  for (size_t i = 0; i < call.masks.size(); ++i) {
    if (const Value mask = MaskOf(arguments, i)) call.masks[i] = mask;
  }
  return CallCustom(*FunctionFor(layer), call);
}

}  // namespace

const LayerKind* CustomKindOf(const Layer& layer) {
  static constexpr LayerKind kCustom = {"", Custom, 0,
                                        [](Layer& custom) { custom.AcceptAnyWeights(); }};
  return FunctionFor(layer) != nullptr ? &kCustom : nullptr;
}

Object CallCustom(const CustomLayer& function, const CustomCall& call) {
  CustomResult result = function(call);
  if (result.outputs.empty() ||
      std::count(result.outputs.begin(), result.outputs.end(), Value()) > 0) {
    Fail<FormatError>("the function given for {} returned no tensor", Quote(call.name));
  }
  result.masks.resize(result.outputs.size());
  Object::Items outputs;
  for (size_t i = 0; i < result.outputs.size(); ++i)
    outputs.emplace_back(KerasTensor{result.outputs[i], result.masks[i]});
  return outputs.size() == 1 ? outputs[0] : Object::List(outputs);
}

}  // namespace vivace::keras
