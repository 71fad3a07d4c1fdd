#include "import/keras/layers/common.h"

namespace vivace::keras {
namespace {

Value ActivationLayer(Layer& layer, Value x) { return Activate(layer, "activation", x); }

Value Elu(Layer& layer, Value x) {
  return Activate(x, Activation::Elu(layer.Option("alpha", 1.0)));
}

Value LeakyRelu(Layer& layer, Value x) {
  return Activate(
      x, Activation::LeakyRelu(layer.Option("negative_slope", layer.Option("alpha", 0.3))));
}

Value PRelu(Layer& layer, Value x) {
  Dims dims = x.dims().From(std::min(1, x.rank()));
  for (const int64_t axis : layer.Option("shared_axes").Or(Object::List(Values())).AsAxes()) {
    dims[ResolveAxis(axis - 1, dims.size())] = 1;
  }
  const Value zero = Scalar(0, x.dtype());
  return Relu(x) + layer.Weight("alpha", dims) * Minimum(x, zero);
}

Value ReluLayer(Layer& layer, Value x) {
  return GeneralRelu(x, layer.Option("negative_slope", 0.0), layer.Option("max_value"),
                     layer.Option("threshold", 0.0));
}

Value ThresholdedRelu(Layer& layer, Value x) {
  return GeneralRelu(x, 0, {}, layer.Option("theta", 1.0));
}

Object SoftmaxLayer(Layer& layer, const Arguments& arguments) {
  const Object given = arguments.Get(1, "mask");
  Value mask = given.is_none() ? MaskOf(arguments) : Cast(given.ToValue(), DType::kBool);
  if (!layer.version().AtLeast(2, 4)) mask = {};
  return MaskedSoftmax(InputOf(arguments), layer.Option("axis").Or(-1).AsAxes(), mask,
                       layer.version());
}

constexpr LayerKind kLayers[] = {
    {"Activation", ActivationLayer, kKeepsMask | kMapsRagged},
    {"ELU", Elu, kKeepsMask | kMapsRagged},
    {"LeakyReLU", LeakyRelu, kKeepsMask | kMapsRagged},
    {"PReLU", PRelu, kKeepsMask, [](Layer& layer) { layer.AddWeight("alpha"); }},
    {"ReLU", ReluLayer, kKeepsMask | kMapsRagged},
    {"Softmax", SoftmaxLayer, kKeepsMask},
    {"ThresholdedReLU", ThresholdedRelu, kKeepsMask | kMapsRagged},
};

}  // namespace

LayerTable ActivationLayers() { return kLayers; }

}  // namespace vivace::keras
