#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace vivace {

// How a picture is resized along one axis, as TensorFlow's ops do it. Positions are worked out in
// single precision, as there, since a rounding can pick another pixel.
struct Sampling {
  enum Method : uint8_t {
    // ResizeNearestNeighbor, ResizeBilinear, ResizeBicubic and ResizeArea.
    kNearest,
    kLinear,
    kCubic,
    kArea,
    // The filters of ScaleAndTranslate, which always use kHalfPixel.
    kBox,
    kTriangle,
    kKeysCubic,
    kMitchellCubic,
    kGaussian,
    kLanczos1,
    kLanczos3,
    kLanczos5,
  };
  enum Grid : uint8_t {
    kHalfPixel,     // The centres of pixels correspond, as in tf.image.resize.
    kAsymmetric,    // Their top left corners do: TensorFlow 1's default.
    kAlignCorners,  // The first and last pixels do.
  };

  Method method = kLinear;
  Grid grid = kHalfPixel;
  bool antialias = false;  // For the filters: whether they widen when the picture shrinks.
};

std::string ToString(const Sampling& sampling);

// One input pixel's share in an output pixel.
struct Tap {
  int64_t index;
  float weight;
};

// Resizes an axis from one size, which is not 0, to another.
class Resampler {
 public:
  Resampler(const Sampling& sampling, int64_t from, int64_t to);

  int64_t most_taps() const;
  // The taps of one output position, written to `room`, which holds most_taps().
  std::span<const Tap> TapsAt(int64_t position, Tap* room) const;

  // From [outer, from, inner] to [outer, to, inner]. `room` holds to * most_taps() taps.
  void Run(const float* x, int64_t outer, int64_t inner, float* y, Tap* room) const;

 private:
  float Source(int64_t position) const;
  int64_t Inside(int64_t index) const;
  Tap* CubicTaps(int64_t position, Tap* out) const;
  Tap* AreaTaps(int64_t position, Tap* out) const;
  Tap* FilterTaps(int64_t position, Tap* out) const;

  Sampling sampling_;
  int64_t from_;
  int64_t to_;
  float scale_;  // Input pixels for each output pixel.
};

}  // namespace vivace
