// Resizing with Pillow's results: filters widen as the picture shrinks, weights are fixed-point,
// and samples are rounded after each axis.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "image/photo.h"

namespace vivace {
namespace {

constexpr int kWeightBits = 22;

// The samples from `first` on that make one sample of the result.
struct Window {
  int64_t first;
  std::vector<int64_t> weights;
};

double Sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

double Radius(Interpolation method) {
  constexpr double kRadii[] = {0, 0.5, 1, 1, 2, 3};
  return kRadii[static_cast<int>(method)];
}

double Filter(Interpolation method, double offset) {
  if (method == Interpolation::kBox) return offset > -0.5 && offset <= 0.5 ? 1 : 0;
  const double x = std::abs(offset);
  if (x >= Radius(method)) return 0;
  switch (method) {
    case Interpolation::kBilinear:
      return 1 - x;
    case Interpolation::kHamming:
      return Sinc(x) * (0.54F + 0.46F * std::cos(std::numbers::pi * x));
    case Interpolation::kBicubic:
      return x < 1 ? 1 - x * x * (2.5 - 1.5 * x) : 0.5 * (1 - x) * (2 - x) * (2 - x);
    default:
      return Sinc(x) * Sinc(x / 3);
  }
}

std::vector<Window> Windows(int64_t from, int64_t to, Interpolation method) {
  const double scale = static_cast<double>(from) / static_cast<double>(to);
  std::vector<Window> windows(to);
  if (method == Interpolation::kNearest) {
    double centre = scale / 2;  // A running sum: a product may round to another pixel.
    for (Window& window : windows) {
      window = {std::min(static_cast<int64_t>(centre), from - 1), {1 << kWeightBits}};
      centre += scale;
    }
    return windows;
  }
  const double stretch = std::max(scale, 1.0);
  for (int64_t i = 0; i < to; ++i) {
    const double centre = (static_cast<double>(i) + 0.5) * scale;
    const auto edge = [&](double reach) {
      return std::clamp<int64_t>(static_cast<int64_t>(std::floor(centre + reach + 0.5)), 0, from);
    };
    windows[i].first = edge(-Radius(method) * stretch);
    std::vector<double> weights;
    double total = 0;
    for (int64_t k = windows[i].first; k < edge(Radius(method) * stretch); ++k) {
      const double offset = (static_cast<double>(k) - centre + 0.5) * (1 / stretch);
      total += weights.emplace_back(Filter(method, offset));
    }
    for (const double weight : weights) {
      windows[i].weights.push_back(
          total == 0 ? 0 : std::llround(std::ldexp(weight / total, kWeightBits)));
    }
  }
  return windows;
}

// One of `height` and `width` is the photo's own.
Photo ResizedAlong(Photo from, int64_t height, int64_t width, Interpolation method) {
  if (height == from.height && width == from.width) return from;
  const bool across = width != from.width;
  Photo to(height, width, from.channels, from.white);
  const std::vector<Window> windows =
      across ? Windows(from.width, width, method) : Windows(from.height, height, method);
  const int64_t stride = (across ? 1 : width) * from.channels;
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      const Window& window = windows[across ? x : y];
      const uint16_t* first = across ? from.at(y, window.first) : from.at(window.first, x);
      for (int c = 0; c < from.channels; ++c) {
        int64_t sum = 1 << (kWeightBits - 1);
        for (int64_t k = 0; k < std::ssize(window.weights); ++k) {
          sum += window.weights[k] * first[k * stride + c];
        }
        to.at(y, x)[c] = std::clamp<int64_t>(sum >> kWeightBits, 0, from.white);
      }
    }
  }
  return to;
}

template <typename F>
void MapColors(Photo& photo, F of_color_and_alpha) {
  for (auto pixel = photo.samples.begin(); pixel != photo.samples.end(); pixel += photo.channels) {
    const int last = photo.channels - 1;
    for (int c = 0; c < last; ++c) pixel[c] = of_color_and_alpha(pixel[c], pixel[last]);
  }
}

}  // namespace

Photo Resized(Photo photo, int64_t height, int64_t width, Interpolation method) {
  if (height == photo.height && width == photo.width) return photo;
  // So that the colors of clear pixels do not bleed into their neighbours.
  const bool premultiplied = photo.channels % 2 == 0 && method != Interpolation::kNearest;
  if (premultiplied) MapColors(photo, [](int c, int alpha) { return (c * alpha + 127) / 255; });
  const int64_t old_height = photo.height;
  photo = ResizedAlong(std::move(photo), old_height, width, method);
  photo = ResizedAlong(std::move(photo), height, width, method);
  if (premultiplied) {
    MapColors(photo,
              [](int c, int alpha) { return alpha == 0 ? c : std::min(255 * c / alpha, 255); });
  }
  return photo;
}

}  // namespace vivace
