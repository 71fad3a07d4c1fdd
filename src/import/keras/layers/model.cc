#include "import/keras/layers/common.h"
#include "import/keras/network.h"

namespace vivace::keras {
namespace {

// A nested model may be given another dtype than it declares, and a last axis of 1 more or less.
Object InputLayer(Layer& layer, const Arguments& arguments) {
  const Object input = arguments.Get(0);
  if (!input.is_tensor()) return input;
  KerasTensor tensor = input.tensor();
  const Object shape = layer.Option("batch_shape").Or(layer.Option("batch_input_shape"));
  if (shape.is_sequence() && !shape.items().empty() && !input.is_ragged() &&
      tensor.value.ranked()) {
    const int64_t extra = tensor.value.rank() - std::ssize(shape.items());
    if (extra == 1 && tensor.value.dim(-1) == 1) tensor.value = Squeeze(tensor.value, {-1});
    if (extra == -1 && shape.items().back().Or(0).AsInt() == 1)
      tensor.value = ExpandDims(tensor.value, -1);
  }
  if (layer.Option("dtype").is_string() && !layer.version().standalone) {
    tensor.value = Cast(tensor.value, layer.Option("dtype").AsDType());
    tensor.narrow.reset();
  }
  if (layer.Option("sparse", false)) input.tensor().sparse = tensor.sparse = true;
  return tensor.value == input.tensor().value && tensor.narrow == input.tensor().narrow ? input
                                                                                        : tensor;
}

void BuildModel(Layer& layer) {
  // Up to Keras 2.2.2 the config of a Sequential model is just its list of layers.
  const Json& entries = layer.config().is_array() ? layer.config() : layer.config().At("layers");
  for (const Json& entry : entries.AsArray()) layer.AddChild("layers", entry, true);
}

void BuildFunctional(Layer& layer) {
  layer.RecognizeBy("input_layers");
  if (!layer.lacks_code()) BuildModel(layer);
}

// A mask that is passed to a model is attached to its input, as Keras does.
Object::Items InputsOf(const Arguments& arguments) {
  Object::Items inputs = arguments.Get(0, "inputs").Flatten();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const Value mask = MaskOf(arguments, i)) inputs[i].tensor().mask = mask;
  }
  return inputs;
}

Object Functional(Layer& layer, const Arguments& arguments) {
  const Object outputs = Network(layer).Run(InputsOf(arguments));
  return outputs.is_sequence() && outputs.items().size() == 1 ? outputs.items()[0] : outputs;
}

Object Sequential(Layer& layer, const Arguments& arguments) {
  const Object::Items inputs = InputsOf(arguments);
  Object x = inputs.size() == 1 ? inputs[0] : Object::List(inputs);
  for (const Layer::Child& child : layer.children()) x = child.layer->Call(x);
  return x;
}

constexpr LayerKind kLayers[] = {
    {"Functional", Functional, kModel | kNoAutocast, BuildFunctional},
    {"InputLayer", InputLayer, kNoAutocast},
    {"Model", Functional, kModel | kNoAutocast, BuildFunctional},
    {"Pipeline", Sequential, kNoAutocast, BuildModel},
    {"Sequential", Sequential, kModel | kNoAutocast, BuildModel},
};

}  // namespace

LayerTable ModelLayers() { return kLayers; }

}  // namespace vivace::keras
