#include <algorithm>

#include "import/keras/layers/common.h"
#include "ops/nn/normalize.h"

namespace vivace::keras {
namespace {

// The axes that a layer's weights lie along.
class Axes {
 public:
  Axes(const Object& option, Value x) : x_(x) {
    if (!option.is_none()) {
      for (const int64_t axis : option.AsAxes()) list_.push_back(ResolveAxis(axis, x.rank()));
    }
    std::sort(list_.begin(), list_.end());
  }

  const Shape& list() const { return list_; }

  // `values`, which has an element for each position along the axes, shaped to broadcast with x.
  Value Spread(Value values) const {
    std::vector<Size> sizes;
    for (int axis = list_.empty() ? x_.rank() : static_cast<int>(list_[0]); axis < x_.rank();
         ++axis) {
      sizes.emplace_back(std::count(list_.begin(), list_.end(), axis) > 0 ? x_.size(axis) : 1);
    }
    return Reshape(values, sizes);
  }

  Value Weight(const Layer& layer, std::string_view name) const {
    const Value weight = layer.OptionalWeight(name, std::nullopt);
    return weight ? Spread(weight) : weight;
  }

  Value ScaleAndShift(const Layer& layer, Value y) const {
    if (const Value gamma = Weight(layer, "gamma")) y = y * gamma;
    if (const Value beta = Weight(layer, "beta")) y = y + beta;
    return y;
  }

 private:
  Value x_;
  Shape list_;
};

void BuildGammaAndBeta(Layer& layer) {
  layer.RecognizeBy("axis");
  const bool rms = layer.Option("rms_scaling", false);
  if (layer.Option("scale", true) || rms) layer.AddWeight("gamma");
  if (layer.Option("center", true) && !rms) layer.AddWeight("beta");
}

void BuildBatchNormalization(Layer& layer) {
  BuildGammaAndBeta(layer);
  layer.AddWeight("moving_mean", false);
  layer.AddWeight("moving_variance", false);
  if (!layer.Option("renorm", false)) return;
  for (const char* name : {"moving_stddev", "renorm_mean", "renorm_stddev"})
    layer.AddWeight(name, false);
}

// What a call with training=True computes. It also moves the saved statistics, which it never
// reads.
Value ByOwnBatch(const Layer& layer, const Axes& axes, Value x) {
  if (layer.Option("renorm", false) || !layer.Option("virtual_batch_size").is_none()) {
    layer.RefuseTraining();
  }
  Shape others;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(axes.list(), axis) == 0) others.push_back(axis);
  }
  const Value centered = x - Mean(x, others, true);
  const Value variance = Mean(Square(centered), others, true);
  return axes.ScaleAndShift(layer, centered * Rsqrt(variance + layer.Option("epsilon", 1e-3)));
}

Object BatchNormalization(Layer& layer, const Arguments& arguments) {
  const Value x = InputOf(arguments);
  const Axes axes(layer.Option("axis"), x);
  // From TensorFlow 2 on, a frozen layer keeps to its saved statistics.
  const bool is_frozen = !layer.Option("trainable", true) && !layer.version().standalone;
  if (layer.context().training && !is_frozen) {
    if (MaskOf(arguments)) layer.RefuseTraining();
    return ByOwnBatch(layer, axes, x);
  }
  Value scale = Rsqrt(axes.Weight(layer, "moving_variance") + layer.Option("epsilon", 1e-3));
  if (const Value gamma = axes.Weight(layer, "gamma")) scale = scale * gamma;
  Value shift = Neg(axes.Weight(layer, "moving_mean") * scale);
  if (const Value beta = axes.Weight(layer, "beta")) shift = shift + beta;
  return x * scale + shift;
}

Value LayerNormalization(Layer& layer, Value x) {
  const Axes axes(layer.Option("axis"), x);
  const double epsilon = layer.Option("epsilon", 1e-3);
  if (!layer.Option("rms_scaling", false))
    return axes.ScaleAndShift(layer, Standardize(x, axes.list(), epsilon));
  // Despite its name, this option divides by the standard deviation.
  const Value variance = Mean(Square(x - Mean(x, axes.list(), true)), axes.list(), true);
  return axes.ScaleAndShift(layer, x * Rsqrt(variance + epsilon));
}

void BuildRmsNormalization(Layer& layer) {
  layer.RecognizeBy("axis");
  layer.AddWeight("scale");
}

Value RmsNormalization(Layer& layer, Value x) {
  const Value mean_square = Mean(Square(x), layer.Option("axis").AsAxes(), true);
  return x * Rsqrt(mean_square + layer.Option("epsilon", 1e-6)) * layer.Weight("scale");
}

Object GroupNormalization(Layer& layer, const Arguments& arguments) {
  const Value x = InputOf(arguments);
  if (MaskOf(arguments) && layer.version().AtLeast(2, 13) && !layer.version().AtLeast(3)) {
    Fail<UnsupportedError>("it is not computed with a mask");
  }
  const int axis = ResolveAxis(layer.Option("axis", -1), x.rank());
  const int64_t channels = x.size(axis);
  const int64_t groups = layer.Option("groups", 32) == -1 ? channels : layer.Count("groups");
  if (axis == 0 || groups == 0 || channels % groups != 0) {
    Fail<FormatError>("{} channels do not make {} groups", channels, groups);
  }
  std::vector<Size> sizes = SizesOf(x, 0, x.rank());
  sizes[axis] = channels / groups;
  sizes.insert(sizes.begin() + axis, groups);
  Shape within_group;
  for (int i = 1; i <= x.rank(); ++i) {
    if (i != axis) within_group.push_back(i);
  }
  const Value y = Standardize(Reshape(x, sizes), within_group, layer.Option("epsilon", 1e-3));
  return Axes(axis, x).ScaleAndShift(layer, Reshape(y, ShapeOf(x)));
}

Value UnitNormalization(Layer& layer, Value x) {
  return L2Normalize(x, layer.Option("axis").Or(-1).AsAxes(),
                     layer.version().AtLeast(3, 6) ? 1e-24 : 1e-12);
}

void BuildNormalization(Layer& layer) {
  layer.RecognizeBy("axis");
  if (!layer.Option("mean").is_none()) return;
  for (const char* name : {"mean", "variance", "count"}) layer.AddWeight(name, false);
}

Value Normalization(Layer& layer, Value x) {
  const Axes axes(layer.Option("axis"), x);
  const auto statistic = [&](std::string_view name) {
    if (const Value adapted = axes.Weight(layer, name)) return adapted;
    std::vector<int64_t> sizes;
    for (const int64_t axis : axes.list()) sizes.push_back(x.size(static_cast<int>(axis)));
    Value given = layer.Option(name).ToValue(x.dtype());
    while (given.rank() > std::ssize(sizes)) given = Squeeze(given, {0});
    return axes.Spread(BroadcastTo(given, Ints(sizes)));
  };
  const Value mean = statistic("mean");
  const Value deviation = Maximum(Sqrt(statistic("variance")), Scalar(1e-7, x.dtype()));
  return layer.Option("invert", false) ? x * deviation + mean : (x - mean) / deviation;
}

constexpr unsigned kTraits = kKeepsMask | kNeedsFloats;

constexpr LayerKind kLayers[] = {
    {"BatchNormalization", BatchNormalization, kTraits, BuildBatchNormalization},
    {"BatchNormalizationV1", BatchNormalization, kTraits, BuildBatchNormalization},
    {"BatchNormalizationV2", BatchNormalization, kTraits, BuildBatchNormalization},
    {"GroupNormalization", GroupNormalization, kTraits, BuildGammaAndBeta},
    {"LayerNormalization", LayerNormalization, kTraits, BuildGammaAndBeta},
    {"Normalization", Normalization, kNeedsFloats | kKeepsMaskInKeras3, BuildNormalization},
    {"RMSNormalization", RmsNormalization, kNeedsFloats, BuildRmsNormalization},
    {"SyncBatchNormalization", BatchNormalization, kTraits, BuildBatchNormalization},
    {"UnitNormalization", UnitNormalization, kTraits},
};

}  // namespace

LayerTable NormalizationLayers() { return kLayers; }

}  // namespace vivace::keras
