#include "import/keras/layers/image.h"

#include "import/keras/layers/common.h"
#include "ops/media/resize.h"

namespace vivace::keras {

Value ResizeImages(Value x, Value size, std::string_view method, bool antialias) {
  using enum Sampling::Method;
  const std::pair<std::string_view, Sampling::Method> methods[] = {
      {"nearest", kNearest},
      {"bilinear", antialias ? kTriangle : kLinear},
      {"bicubic", antialias ? kKeysCubic : kCubic},
      {"area", kArea},
      {"gaussian", kGaussian},
      {"lanczos3", kLanczos3},
      {"lanczos5", kLanczos5},
      {"mitchellcubic", kMitchellCubic},
  };
  for (const auto& [name, known] : methods) {
    if (name == method)
      return Resize(x, size, {known, Sampling::kHalfPixel, antialias && known >= kBox});
  }
  Fail<UnsupportedError>("interpolation {} is not computed", Quote(method));
}

namespace {

Value TargetSize(const Layer& layer) { return Ints({layer.Count("height"), layer.Count("width")}); }

// The height and width that x would have at the target's proportions, if the other side stayed.
Value ProportionalSize(Value x, Value target) {
  const Value others = MakeShape({SizeOf(x, 2), SizeOf(x, 1)});
  return others * target / Reverse(target, 0);
}

Value CropCentre(Value x, Value size) {
  for (int axis = 1; axis <= 2; ++axis) {
    const Value length = At(size, 0, axis - 1);
    const Value start = (SizeOf(x, axis) - length) / Int(2);
    x = Slice(x, axis, start, start + length);
  }
  return x;
}

Value CropToProportions(Value x, Value target) {
  return CropCentre(
      x, Maximum(Minimum(ProportionalSize(x, target), Slice(ShapeOf(x), 0, 1, 3)), Int(1)));
}

Value PadToProportions(Value x, Value target, double fill) {
  const Value missing = Maximum(ProportionalSize(x, target) - Slice(ShapeOf(x), 0, 1, 3), Int(0));
  const Value margins = MakeShape({0, missing / Int(2), 0});
  return Pad(x, margins, margins, PadMode::kConstant, Scalar(fill, x.dtype()));
}

// These layers also take a single picture.
template <Value (*kTransform)(Layer&, Value)>
Value OnImages(Layer& layer, Value x) {
  if (x.rank() == 3) return Squeeze(OnImages<kTransform>(layer, ExpandDims(x, 0)), {0});
  RequireRank(x, 4);
  return Cast(RestoreChannels(layer, kTransform(layer, ChannelsLast(layer, x))), layer.dtype());
}

Value Resizing(Layer& layer, Value x) {
  const Value size = TargetSize(layer);
  if (layer.Option("crop_to_aspect_ratio", false)) x = CropToProportions(x, size);
  if (layer.Option("pad_to_aspect_ratio", false))
    x = PadToProportions(x, size, layer.Option("fill_value", 0.0));
  return ResizeImages(x, size, layer.Option("interpolation", "bilinear"),
                      layer.Option("antialias", false));
}

Value CropAndResize(Layer& layer, Value x) {
  return ResizeImages(CropToProportions(x, TargetSize(layer)), TargetSize(layer), "bilinear");
}

// A picture that is too small is enlarged instead. Resizing to the same size changes nothing, so
// one graph serves both cases when the size is not known until the call.
Value CenterCrop(Layer& layer, Value x) {
  const Value target = TargetSize(layer);
  const Value size = Slice(ShapeOf(x), 0, 1, 3);
  if (x.dim(1).known() && x.dim(2).known()) {
    const bool fits = x.size(1) >= layer.Count("height") && x.size(2) >= layer.Count("width");
    return fits ? CropCentre(x, target) : CropAndResize(layer, x);
  }
  const Value fits = ReduceAll(ReduceFn::kMin, GreaterEqual(size, target));
  const Value kept =
      Select(fits, target, Maximum(Minimum(ProportionalSize(x, target), size), Int(1)));
  return ResizeImages(CropCentre(x, kept), target, "bilinear");
}

Value RandomCrop(Layer& layer, Value x) {
  if (layer.version().AtLeast(3, 8)) return x;
  if (layer.version().AtLeast(3)) Fail<UnsupportedError>("it is not computed for Keras 3.0 to 3.7");
  return CropAndResize(layer, x);
}

// Stretches each channel of each picture over value_range. Keras first moves it to a range from 0
// to 255, and leaves it alone if that rounds all its pixels alike.
Value AutoContrast(Layer& layer, Value x) {
  const Value range = layer.Option("value_range").ToValue(x.dtype());
  const Value start = At(range, 0, 0);
  const Value width = At(range, 0, 1) - start;
  const Value levels = (x - start) / width * 255;
  const Value low = Reduce(ReduceFn::kMin, levels, {-3, -2}, true);
  const Value spread = Reduce(ReduceFn::kMax, levels, {-3, -2}, true) - low;
  return Select(Equal(spread, Scalar(0, x.dtype())), x, (levels - low) / spread * width + start);
}

Value Rescaling(Layer& layer, Value x) {
  return x * layer.Option("scale").ToValue(x.dtype()) +
         layer.Option("offset").Or(0).ToValue(x.dtype());
}

Value UpSampling2D(Layer& layer, Value input) {
  RequireRank(input, 4);
  const Value x = ChannelsLast(layer, input);
  const Shape factors = layer.Counts("size", 2);
  const Value size = MakeShape({SizeOf(x, 1) * Int(factors[0]), SizeOf(x, 2) * Int(factors[1])});
  const std::string method = layer.Option("interpolation", "nearest");
  // Until TensorFlow 2, pixels were aligned by their corners.
  const bool by_corners = layer.version().standalone && method == "bilinear";
  const Value y =
      by_corners ? Resize(x, size, {.grid = Sampling::kAsymmetric}) : ResizeImages(x, size, method);
  return RestoreChannels(layer, Cast(y, x.dtype()));
}

constexpr unsigned kAugments = kNeedsFloats | kDiffersInTraining;

constexpr LayerKind kLayers[] = {
    {"AugMix", PassThrough, kAugments},
    {"AutoContrast", AutoContrast, kNeedsFloats},
    {"CenterCrop", OnImages<CenterCrop>, kNeedsFloats},
    {"CutMix", PassThrough, kAugments},
    {"Equalization", PassThrough, kAugments},
    {"MixUp", PassThrough, kAugments},
    {"Mosaic", PassThrough, kAugments},
    {"RandAugment", PassThrough, kAugments},
    {"RandomBrightness", PassThrough, kAugments},
    {"RandomColorDegeneration", PassThrough, kAugments},
    {"RandomColorJitter", PassThrough, kAugments},
    {"RandomContrast", PassThrough, kAugments},
    {"RandomCrop", OnImages<RandomCrop>, kAugments},
    {"RandomElasticTransform", PassThrough, kAugments},
    {"RandomErasing", PassThrough, kAugments},
    {"RandomFlip", PassThrough, kAugments},
    {"RandomGaussianBlur", PassThrough, kAugments},
    {"RandomGrayscale", PassThrough, kAugments},
    {"RandomHeight", PassThrough, kAugments},
    {"RandomHue", PassThrough, kAugments},
    {"RandomInvert", PassThrough, kAugments},
    {"RandomPerspective", PassThrough, kAugments},
    {"RandomPosterization", PassThrough, kAugments},
    {"RandomRotation", PassThrough, kAugments},
    {"RandomSaturation", PassThrough, kAugments},
    {"RandomSharpness", PassThrough, kAugments},
    {"RandomShear", PassThrough, kAugments},
    {"RandomTranslation", PassThrough, kAugments},
    {"RandomWidth", PassThrough, kAugments},
    {"RandomZoom", PassThrough, kAugments},
    {"Rescaling", Rescaling, kNeedsFloats | kMapsRagged | kKeepsMaskInKeras3},
    {"Resizing", OnImages<Resizing>, kNeedsFloats},
    {"Solarization", PassThrough, kAugments},
    {"UpSampling2D", UpSampling2D},
};

}  // namespace

LayerTable ImageLayers() { return kLayers; }

}  // namespace vivace::keras
