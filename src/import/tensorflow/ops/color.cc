#include "import/tensorflow/ops/families.h"

namespace vivace::tensorflow {
namespace {

// Each has a last axis of 1. The hue is a share of a full turn from red.
struct Hsv {
  Value hue;
  Value saturation;
  Value value;
};

Values Channels(Value x) { return SplitBySizes(x, -1, {1, 1, 1}); }
Value Wrapped(Value x, double period) { return Binary(BinaryFn::kFloorMod, x, Like(x, period)); }
Value RatioOrZero(Value a, Value b) { return Select(Greater(b, Like(b, 0)), a / b, Like(b, 0)); }
Value WithinUnit(Value x) { return Activate(x, Activation::Clamp(0, 1)); }

Hsv HsvOf(Value pixels) {
  const Values rgb = Channels(pixels);
  const Value value = Reduce(ReduceFn::kMax, pixels, {-1}, true);
  const Value range = value - Reduce(ReduceFn::kMin, pixels, {-1}, true);
  const auto near = [&](int i) {
    return RatioOrZero(rgb[(i + 1) % 3] - rgb[(i + 2) % 3], range * 6) + i / 3.0;
  };
  const Value hue =
      Select(Equal(rgb[0], value), near(0), Select(Equal(rgb[1], value), near(1), near(2)));
  return {Select(Less(hue, Like(hue, 0)), hue + 1, hue), RatioOrZero(range, value), value};
}

// From 0 for the weakest channel to 1 for the strongest.
Value PureColor(Value hue) {
  const Value sixths = hue * 6;
  return WithinUnit(Concat({Abs(sixths - 3) - 1, 2 - Abs(sixths - 2), 2 - Abs(sixths - 4)}, -1));
}

Value RgbOf(const Hsv& color) {
  return (1 - color.saturation + color.saturation * PureColor(color.hue)) * color.value;
}

Results ToHsv(const Call& op) {
  const Hsv color = HsvOf(op[0]);
  return Concat({color.hue, color.saturation, color.value}, -1);
}

Results ToRgb(const Call& op) {
  const Values hsv = Channels(op[0]);
  return RgbOf({hsv[0], hsv[1], hsv[2]});
}

// The weakest and the strongest level stay as they are, even if they are negative.
Results AdjustHue(const Call& op) {
  const Hsv color = HsvOf(op[0]);
  const Value weakest = Reduce(ReduceFn::kMin, op[0], {-1}, true);
  const Value hue = Wrapped(color.hue + Cast(op[1], weakest.dtype()), 1);
  return weakest + (color.value - weakest) * PureColor(hue);
}

Results AdjustSaturation(const Call& op) {
  Hsv color = HsvOf(op[0]);
  color.saturation = WithinUnit(color.saturation * Cast(op[1], color.value.dtype()));
  return RgbOf(color);
}

Results AdjustContrast(const Call& op) {
  const Value mean = Mean(op[0], {-3, -2}, true);
  return (op[0] - mean) * Cast(op[1], mean.dtype()) + mean;
}

constexpr OpDef kOps[] = {
    {"RGBToHSV", ToHsv},
    {"HSVToRGB", ToRgb},
    {"AdjustHue", AdjustHue},
    {"AdjustSaturation", AdjustSaturation},
    {"AdjustContrastv2", AdjustContrast},
};

}  // namespace

OpTable ColorOps() { return kOps; }

}  // namespace vivace::tensorflow
