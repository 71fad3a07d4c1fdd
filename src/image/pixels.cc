#include "image/pixels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/visit.h"
#include "image/resample.h"

namespace vivace {
namespace {

// The picture is done in strips this wide, whose taps and lines fit on the stack.
constexpr int64_t kStrip = 256;
using Line = std::array<float, 3 * kStrip>;
using Taps = std::array<Tap, 2>;

void Check(const Pixels& pixels, const TensorView& target) {
  const int64_t row = pixels.width * pixels.channels;
  const auto size = static_cast<int64_t>(pixels.bytes.size());
  if (pixels.width < 1 || pixels.height < 1 || pixels.stride < row || size < row ||
      (size - row) / pixels.stride < pixels.height - 1) {
    Fail<InputError>("{} bytes do not hold {} rows of {} pixels of {} bytes, {} bytes apart", size,
                     pixels.height, pixels.width, pixels.channels, pixels.stride);
  }
  const bool one_picture = target.rank() == 3 || (target.rank() == 4 && target.dim(0) == 1);
  const DType dtype = target.dtype();
  if (!one_picture || target.dim(-1) != 3 ||
      (dtype != DType::kUInt8 && dtype != DType::kInt8 && dtype != DType::kFloat32)) {
    Fail<InputError>(
        "a picture cannot be written to {} of shape {}: it takes uint8, int8 or float32 "
        "of shape (1, height, width, 3)",
        dtype, target.shape());
  }
}

void SampleRow(const Pixels& pixels, int64_t y, std::span<const Taps> columns, Line& line) {
  const uint8_t* row = pixels.bytes.data() + y * pixels.stride;
  const int red = pixels.blue_first ? 2 : 0;
  float* out = line.data();
  for (const auto& [left, right] : columns) {
    const uint8_t* a = row + left.index * pixels.channels;
    const uint8_t* b = row + right.index * pixels.channels;
    for (const int c : {red, 1, 2 - red})
      *out++ = a[c] + static_cast<float>(b[c] - a[c]) * right.weight;
  }
}

template <typename T>
T Narrow(float x) {
  if constexpr (std::is_integral_v<T>) {
    constexpr int kLowest = std::is_signed_v<T> ? -128 : 0;
    // Raised above zero, where adding a half and truncating rounds.
    const float raised = std::min(255.F, std::max(0.F, x - kLowest));
    // NOLINTNEXTLINE(bugprone-incorrect-roundings)
    return static_cast<T>(static_cast<int>(raised + 0.5F) + kLowest);
  } else {
    return x;
  }
}

}  // namespace

void WritePixels(const Pixels& pixels, float scale, float offset, const TensorView& target) {
  Check(pixels, target);
  if (target.size() == 0) return;
  const int64_t height = target.dim(-3);
  const int64_t width = target.dim(-2);
  const Resampler across({}, pixels.width, width);
  const Resampler down({}, pixels.height, height);
  std::array<Taps, kStrip> columns;
  Line upper;
  Line lower;
  for (int64_t first = 0; first < width; first += kStrip) {
    const int64_t count = std::min(kStrip, width - first);
    for (int64_t x = 0; x < count; ++x) across.TapsAt(first + x, columns[x].data());
    for (int64_t y = 0; y < height; ++y) {
      Taps rows;
      down.TapsAt(y, rows.data());
      SampleRow(pixels, rows[0].index, std::span(columns).first(count), upper);
      SampleRow(pixels, rows[1].index, std::span(columns).first(count), lower);
      Visit<uint8_t, int8_t, float>(target.dtype(), [&]<typename T>(T) {
        T* __restrict out = target.data<T>() + 3 * (y * width + first);
        const float share = rows[1].weight;
        for (int64_t i = 0; i < 3 * count; ++i) {
          out[i] = Narrow<T>((upper[i] + (lower[i] - upper[i]) * share) * scale + offset);
        }
      });
    }
  }
}

}  // namespace vivace
