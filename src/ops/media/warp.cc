#include "ops/media/warp.h"

#include <algorithm>
#include <cmath>

#include "ops/common.h"
#include "ops/math/unary.h"

namespace vivace {
namespace {

// TensorFlow's own arithmetic, since another would round some pixels to their neighbours.
float Inside(float at, float size, WarpOptions::Edges edges) {
  if (edges == WarpOptions::kFill) return at;
  if (size <= 1) return 0;
  if (edges == WarpOptions::kWrap) {
    if (at < 0) {
      at += size * (std::trunc(-at / (size - 1)) + 1);
    } else if (at > size - 1) {
      at -= size * std::trunc(at / (size - 1));
    }
  } else if (edges == WarpOptions::kReflect && (at < 0 || at > size - 1)) {
    const bool was_negative = at < 0;
    at -= 2 * size * std::trunc(at / (2 * size));
    if (was_negative) {
      at = at < -size ? at + 2 * size : -at - 1;
    } else if (at >= size) {
      at = 2 * size - at - 1;
    }
  }
  return std::clamp(at, 0.0F, size - 1);
}

struct WarpOp : WarpOptions {
  static constexpr OpTraits kTraits = {.name = "Warp", .shape_inputs = 0b100};

  std::string Attributes() const { return fmt::format("{} {}", bilinear, static_cast<int>(edges)); }
  static void Infer(Inference& shapes) {
    const Dims pictures = shapes.Ranked(0, 4, "the pictures");
    const Dim count = shapes.Expect(1, {Dim(), 8}, "the transforms")[0];
    if (Differ(count, 1) && Differ(count, pictures[0]))
      Fail<InputError>("{} transforms do not fit {} pictures", count, pictures[0]);
    shapes.Expect(2, {2}, "the size");
    shapes.Expect(3, {}, "the fill value");
    const Dims size = shapes.contents(2);
    shapes.Set(0, {pictures[0], size[0], size[1], pictures[3]});
  }

  void Evaluate(Frame& frame) const {
    const Shape& from = frame.input(0).shape();
    const Shape& to = frame.output().shape();
    const int64_t channels = from[3];
    const auto height = static_cast<float>(from[1]);
    const auto width = static_cast<float>(from[2]);
    float* const outside = frame.Scratch<float>(channels);
    std::fill_n(outside, channels, *frame.in<float>(3));
    auto* out = frame.out<float>();
    for (int64_t picture = 0; picture < to[0] && frame.output().size() > 0; ++picture) {
      const float* t = frame.in<float>(1) + (frame.input(1).dim(0) == 1 ? 0 : 8 * picture);
      const auto pixel = [&](float y, float x) -> const float* {
        if (!(y >= 0 && y < height && x >= 0 && x < width)) return outside;
        const int64_t row = picture * from[1] + std::min(static_cast<int64_t>(y), from[1] - 1);
        const int64_t column = std::min(static_cast<int64_t>(x), from[2] - 1);
        return frame.in<float>(0) + (row * from[2] + column) * channels;
      };
      for (int64_t place = 0; place < to[1] * to[2]; ++place, out += channels) {
        const int64_t row = place / to[2];
        const auto v = static_cast<float>(row);
        const auto u = static_cast<float>(place - row * to[2]);
        const float scale = t[6] * u + t[7] * v + 1;
        const float x = Inside((t[0] * u + t[1] * v + t[2]) / scale, width, edges);
        const float y = Inside((t[3] * u + t[4] * v + t[5]) / scale, height, edges);
        if (scale == 0 || !bilinear) {
          std::copy_n(scale == 0 ? outside : pixel(std::round(y), std::round(x)), channels, out);
          continue;
        }
        const float top = std::floor(y);
        const float left = std::floor(x);
        const float* corners[] = {pixel(top, left), pixel(top, left + 1), pixel(top + 1, left),
                                  pixel(top + 1, left + 1)};
        for (int64_t c = 0; c < channels; ++c) {
          const float upper = (left + 1 - x) * corners[0][c] + (x - left) * corners[1][c];
          const float lower = (left + 1 - x) * corners[2][c] + (x - left) * corners[3][c];
          out[c] = (top + 1 - y) * upper + (y - top) * lower;
        }
      }
    }
  }
};

}  // namespace

Value Warp(Value pictures, Value transforms, Value size, Value fill, WarpOptions options) {
  RequireDType(transforms, DType::kFloat32, "the transforms");
  const Value warped = Emit(WarpOp{options},
                            {Cast(pictures, DType::kFloat32), transforms, AsIndex(size),
                             Cast(Cast(fill, pictures.dtype()), DType::kFloat32)},
                            DType::kFloat32);
  return Cast(warped, pictures.dtype());
}

}  // namespace vivace
