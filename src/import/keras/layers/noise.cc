// Layers that draw random numbers when they are called with training=True, and else do nothing.

#include "import/keras/layers/noise.h"

#include <cmath>

#include "import/keras/layers/common.h"
#include "ops/random/random.h"

namespace vivace::keras {
namespace {

Value Kept(Value shape, double rate) {
  if (!(rate >= 0 && rate <= 1)) Fail<FormatError>("its rate is {}, not from 0 to 1", rate);
  return GreaterEqual(Uniform(FreshStream(), shape, DType::kFloat32),
                      Scalar(rate, DType::kFloat32));
}

Value NoiseShape(Value x, const Object& given) {
  if (given.is_none()) return ShapeOf(x);
  std::vector<Size> sizes;
  for (const Object& size : given.items()) {
    const auto axis = static_cast<int>(std::ssize(sizes) - std::ssize(given.items()));
    sizes.push_back(size.is_none() ? SizeOf(x, axis) : size.ToSize());
  }
  return MakeShape(sizes);
}

Value NormalLike(Value x) { return Normal(FreshStream(), ShapeOf(x), x.dtype()); }

template <Value (*kNoisy)(const Layer&, Value)>
Object InTraining(Layer& layer, const Arguments& arguments) {
  const bool is_idle = layer.Option("rate", 1.0) == 0 || layer.Option("stddev", 1.0) == 0;
  if (!layer.context().training || is_idle) return PassThrough(layer, arguments);
  KerasTensor tensor = arguments.Get(0, "inputs").tensor();
  tensor.value = kNoisy(layer, Cast(tensor.value, layer.dtype()));
  return tensor;
}

Value PlainDropout(const Layer& layer, Value x) {
  return Dropout(x, layer.Option("rate").AsDouble(), layer.Option("noise_shape"));
}

Value SpatialDropout(const Layer& layer, Value x) {
  Object::Items sizes(std::max(x.rank(), 2), 1);
  sizes[0] = sizes[IsChannelsFirst(layer) ? 1 : sizes.size() - 1] = Object();
  return Dropout(x, layer.Option("rate").AsDouble(), Object::List(sizes));
}

// Dropped units take SELU's lower limit, and then the mean and the variance are restored.
Value AlphaDropout(const Layer& layer, Value x) {
  constexpr double kLimit = -1.7580993408473766;
  const double rate = layer.Option("rate").AsDouble();
  const Value kept = Kept(NoiseShape(x, layer.Option("noise_shape")), rate);
  const double scale = 1 / std::sqrt((1 - rate) * (1 + rate * kLimit * kLimit));
  return (Select(kept, x, Scalar(kLimit, x.dtype())) - kLimit * rate) * scale;
}

Value GaussianDropout(const Layer& layer, Value x) {
  const double rate = layer.Option("rate").AsDouble();
  return rate >= 1 ? x : x * (NormalLike(x) * std::sqrt(rate / (1 - rate)) + 1);
}

Value GaussianNoise(const Layer& layer, Value x) {
  return x + NormalLike(x) * layer.Option("stddev").AsDouble();
}

// Of keras.applications. It drops whole rows.
Value StochasticDepth(const Layer& layer, Value x) {
  Object::Items sizes(std::max(x.rank(), 1), 1);
  sizes[0] = Object();
  return Dropout(x, layer.Option("drop_path_rate").AsDouble(), Object::List(sizes));
}

constexpr LayerKind kLayers[] = {
    {"AlphaDropout", InTraining<AlphaDropout>},
    {"Dropout", InTraining<PlainDropout>},
    {"GaussianDropout", InTraining<GaussianDropout>},
    {"GaussianNoise", InTraining<GaussianNoise>},
    {"SpatialDropout1D", InTraining<SpatialDropout>},
    {"SpatialDropout2D", InTraining<SpatialDropout>},
    {"SpatialDropout3D", InTraining<SpatialDropout>},
    {"StochasticDepth", InTraining<StochasticDepth>, 0,
     [](Layer& layer) { layer.RecognizeBy("drop_path_rate"); }},
};

}  // namespace

LayerTable NoiseLayers() { return kLayers; }

Value DropoutMask(Value shape, double rate, DType dtype) {
  return Cast(Kept(shape, rate), dtype) * (rate < 1 ? 1 / (1 - rate) : 0);
}

Value Dropout(Value x, double rate, const Object& noise_shape) {
  if (rate == 0) return x;
  return Select(Kept(NoiseShape(x, noise_shape), rate), x / (1 - rate), Scalar(0, x.dtype()));
}

}  // namespace vivace::keras
