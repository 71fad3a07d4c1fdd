#include "image/resample.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include <fmt/core.h>

namespace vivace {
namespace {

// Keys's family of cubics, at a distance `x` of at most 2.
double Cubic(double x, double a) {
  return x <= 1 ? (a + 2) * x * x * x - (a + 3) * x * x + 1 : a * (x - 1) * (x - 2) * (x - 2);
}

double Sinc(double x) { return std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }

float Radius(Sampling::Method method) {
  constexpr float kRadii[] = {1, 1, 2, 2, 1.5, 1, 3, 5};
  return kRadii[method - Sampling::kBox];
}

double Filter(Sampling::Method method, double x) {
  const double radius = Radius(method);
  if (x >= radius) return 0;
  switch (method) {
    case Sampling::kBox:
      return x < 0.5 ? 1 : x == 0.5 ? 0.5 : 0;
    case Sampling::kTriangle:
      return 1 - x;
    case Sampling::kKeysCubic:
      return Cubic(x, -0.5);
    case Sampling::kMitchellCubic:  // With B = C = 1/3.
      return x < 1 ? (21 * x * x * x - 36 * x * x + 16) / 18 : (2 - x) * (2 - x) * (8 - 7 * x) / 18;
    case Sampling::kGaussian:  // With a deviation of 1/2.
      return std::exp(-2 * x * x);
    default:
      return x <= 1e-3 ? 1 : Sinc(x) * Sinc(x / radius);
  }
}

Tap* Normalize(Tap* first, Tap* last) {
  float total = 0;
  for (const Tap* tap = first; tap != last; ++tap) total += tap->weight;
  if (std::abs(total) < 1000 * std::numeric_limits<float>::min()) return first;
  for (Tap* tap = first; tap != last; ++tap) tap->weight /= total;
  return last;
}

int64_t Floor(float x) { return static_cast<int64_t>(std::floor(x)); }
int64_t Ceil(float x) { return static_cast<int64_t>(std::ceil(x)); }
float Ratio(int64_t a, int64_t b) { return static_cast<float>(a) / static_cast<float>(b); }

}  // namespace

std::string ToString(const Sampling& sampling) {
  constexpr const char* kMethods[] = {"nearest",  "linear",   "cubic",      "area",
                                      "box",      "triangle", "keys_cubic", "mitchell_cubic",
                                      "gaussian", "lanczos1", "lanczos3",   "lanczos5"};
  constexpr const char* kGrids[] = {"half_pixel", "asymmetric", "align_corners"};
  return fmt::format("{}, {}{}", kMethods[sampling.method], kGrids[sampling.grid],
                     sampling.antialias ? ", antialias" : "");
}

Resampler::Resampler(const Sampling& sampling, int64_t from, int64_t to)
    : sampling_(sampling), from_(from), to_(to), scale_(Ratio(from, to)) {
  if (sampling.method >= Sampling::kBox) {
    scale_ = 1 / Ratio(to, from);
  } else if (sampling.grid == Sampling::kAlignCorners && to > 1) {
    scale_ = Ratio(from - 1, to - 1);
  }
}

int64_t Resampler::most_taps() const {
  if (sampling_.method <= Sampling::kCubic) return int64_t{1} << sampling_.method;
  if (sampling_.method == Sampling::kArea) return Ceil(scale_) + 2;
  return 2 * Ceil(Radius(sampling_.method) * (sampling_.antialias ? std::max(scale_, 1.F) : 1)) + 2;
}

float Resampler::Source(int64_t position) const {
  const auto at = static_cast<float>(position);
  return sampling_.grid == Sampling::kHalfPixel ? (at + 0.5F) * scale_ - 0.5F : at * scale_;
}

int64_t Resampler::Inside(int64_t index) const { return std::clamp<int64_t>(index, 0, from_ - 1); }

Tap* Resampler::CubicTaps(int64_t position, Tap* out) const {
  // TensorFlow reads its weights from a table with this many steps to a pixel.
  constexpr float kSteps = 1024;
  const bool centred = sampling_.grid == Sampling::kHalfPixel;
  const float source = Source(position);
  const double fraction = std::rint((source - std::floor(source)) * kSteps) / kSteps;
  Tap* last = out;
  for (int offset = -1; offset <= 2; ++offset) {
    const int64_t index = Floor(source) + offset;
    if (centred && index != Inside(index)) continue;
    *last++ = {Inside(index),
               static_cast<float>(Cubic(std::abs(offset - fraction), centred ? -0.5 : -0.75))};
  }
  return centred ? Normalize(out, last) : last;
}

Tap* Resampler::AreaTaps(int64_t position, Tap* out) const {
  const float begin = static_cast<float>(position) * scale_;
  const float end = static_cast<float>(position + 1) * scale_;
  for (int64_t i = Floor(begin); i < std::min(Ceil(end), Floor(begin) + most_taps()); ++i) {
    const auto left = static_cast<float>(i);
    *out++ = {Inside(i), (std::min(left + 1, end) - std::max(left, begin)) / scale_};
  }
  return out;
}

Tap* Resampler::FilterTaps(int64_t position, Tap* out) const {
  const float width = sampling_.antialias ? std::max(scale_, 1.F) : 1;
  const float centre = (static_cast<float>(position) + 0.5F) * scale_;
  const float reach = Radius(sampling_.method) * width;
  const int64_t first = Inside(Ceil(centre - reach - 0.5F));
  Tap* last = out;
  for (int64_t i = first; i <= Inside(Floor(centre + reach - 0.5F)) && i < first + most_taps();
       ++i) {
    const float distance = std::abs((static_cast<float>(i) + 0.5F - centre) * (1 / width));
    *last++ = {i, static_cast<float>(Filter(sampling_.method, distance))};
  }
  return Normalize(out, last);
}

std::span<const Tap> Resampler::TapsAt(int64_t position, Tap* room) const {
  if (sampling_.method == Sampling::kNearest) {
    const float half = sampling_.grid == Sampling::kHalfPixel ? 0.5F : 0;
    const float source = (static_cast<float>(position) + half) * scale_;
    room[0] = {
        Inside(Floor(sampling_.grid == Sampling::kAlignCorners ? std::round(source) : source)), 1};
    return {room, 1};
  }
  if (sampling_.method == Sampling::kLinear) {
    const float source = Source(position);
    const float fraction = source - std::floor(source);
    room[0] = {Inside(Floor(source)), 1 - fraction};
    room[1] = {Inside(Ceil(source)), fraction};
    return {room, 2};
  }
  if (sampling_.method == Sampling::kCubic) return {room, CubicTaps(position, room)};
  return {room, sampling_.method == Sampling::kArea ? AreaTaps(position, room)
                                                    : FilterTaps(position, room)};
}

void Resampler::Run(const float* x, int64_t outer, int64_t inner, float* y, Tap* room) const {
  // A negative index ends a list that is shorter than the room for it.
  const int64_t most = most_taps();
  for (int64_t position = 0; position < to_; ++position) {
    const auto count = std::ssize(TapsAt(position, room + position * most));
    if (count < most) room[position * most + count].index = -1;
  }
  for (int64_t i = 0; i < outer; ++i, x += from_ * inner) {
    for (const Tap* taps = room; taps != room + to_ * most; taps += most, y += inner) {
      float* __restrict sums = y;
      if (sampling_.method == Sampling::kLinear) {
        const float* a = x + taps[0].index * inner;
        const float* b = x + taps[1].index * inner;
        const float share = taps[1].weight;
        for (int64_t k = 0; k < inner; ++k) sums[k] = a[k] + (b[k] - a[k]) * share;
        continue;
      }
      std::fill_n(sums, inner, 0);
      for (const Tap* tap = taps; tap != taps + most && tap->index >= 0; ++tap) {
        const float* line = x + tap->index * inner;
        const float weight = tap->weight;
        for (int64_t k = 0; k < inner; ++k) sums[k] += weight * line[k];
      }
    }
  }
}

}  // namespace vivace
