#include <array>

#include "kernels/conv/winograd_loops.h"
#include "kernels/simd/math.h"
#include "kernels/simd/shuffle.h"

VIVACE_SIMD_BEGIN
namespace {

// The transforms along one axis. Each is applied to the rows of a tile, then to its columns.
VIVACE_INLINE std::array<Vec, 4> FilterAxis(Vec a, Vec b, Vec c) {
  return {a, (a + c + b) * 0.5f, (a + c - b) * 0.5f, c};
}
VIVACE_INLINE std::array<Vec, 4> InputAxis(Vec a, Vec b, Vec c, Vec d) {
  return {a - c, b + c, c - b, b - d};
}
VIVACE_INLINE std::array<Vec, 2> OutputAxis(Vec a, Vec b, Vec c, Vec d) {
  return {a + b + c, b - c - d};
}

void TransformFilter(const float* taps, int64_t count, float* planes) {
  ForEachVector(count, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    std::array<Vec, 4> rows[3];
    VIVACE_UNROLL for (int y = 0; y < 3; ++y) {
      const float* from = taps + 3 * y * count + i;
      rows[y] =
          FilterAxis(lanes.Load(from), lanes.Load(from + count), lanes.Load(from + 2 * count));
    }
    VIVACE_UNROLL for (int x = 0; x < 4; ++x) {
      const std::array<Vec, 4> column = FilterAxis(rows[0][x], rows[1][x], rows[2][x]);
      VIVACE_UNROLL for (int y = 0; y < 4; ++y) {
        lanes.Store(column[y], planes + (4 * x + y) * count + i);
      }
    }
  });
}

template <bool kInterior>
VIVACE_INLINE void TransformInputAt(WinogradTile tile, const float* input, float* planes,
                                    int64_t plane_stride) {
  ForEachVector(tile.channels, [&](int64_t c, auto lanes) VIVACE_LAMBDA {
    std::array<Vec, 4> rows[4];
    VIVACE_UNROLL for (int y = 0; y < 4; ++y) {
      const float* from = Opaque(input + tile.corner + y * tile.line_size + c);
      Vec pixels[4] = {};
      VIVACE_UNROLL for (int x = 0; x < 4; ++x) {
        if (kInterior || (tile.rows.Contains(y) && tile.columns.Contains(x))) {
          pixels[x] = lanes.Load(from + x * tile.channels);
        }
      }
      rows[y] = InputAxis(pixels[0], pixels[1], pixels[2], pixels[3]);
    }
    float* to = planes + c;
    VIVACE_UNROLL for (int x = 0; x < 4; ++x) {
      const std::array<Vec, 4> column = InputAxis(rows[0][x], rows[1][x], rows[2][x], rows[3][x]);
      VIVACE_UNROLL for (int y = 0; y < 4; ++y, to = Opaque(to + plane_stride)) {
        lanes.Store(column[y], to);
      }
    }
  });
}

void TransformInput(const WinogradTile& tile, const float* input, float* planes,
                    int64_t plane_stride) {
  if (tile.rows.size() == 4 && tile.columns.size() == 4) {
    return TransformInputAt<true>(tile, input, planes, plane_stride);
  }
  TransformInputAt<false>(tile, input, planes, plane_stride);
}

bool TransformOutput(const WinogradTile& place, const float* planes, int64_t plane_stride,
                     const WinogradOutput& destination) {
  // Copies, which a store to the output cannot be thought to change.
  const WinogradTile tile = place;
  const WinogradOutput to = destination;
  Vec zero_if_finite = {};
  ForEachVector(tile.channels, [&](int64_t c, auto lanes) VIVACE_LAMBDA {
    const float* from = planes + c;
    std::array<Vec, 2> columns[4];
    VIVACE_UNROLL for (int x = 0; x < 4; ++x) {
      Vec sums[4];
      VIVACE_UNROLL for (int y = 0; y < 4; ++y, from = Opaque(from + plane_stride)) {
        sums[y] = lanes.Load(from);
      }
      columns[x] = OutputAxis(sums[0], sums[1], sums[2], sums[3]);
    }
    const Vec bias = to.bias ? lanes.Load(to.bias + c) : Vec{};
    VIVACE_UNROLL for (int y = 0; y < 2; ++y) {
      const std::array<Vec, 2> row =
          OutputAxis(columns[0][y], columns[1][y], columns[2][y], columns[3][y]);
      VIVACE_UNROLL for (int x = 0; x < 2; ++x) {
        if (y >= tile.rows.end || x >= tile.columns.end) continue;
        const int64_t at = tile.corner + y * tile.line_size + x * tile.channels + c;
        zero_if_finite += row[x] - row[x];
        Vec value = row[x] + bias;
        if (to.addend) value += lanes.Load(to.addend + at);
        lanes.Store(Clamp(value, to.low, to.high), to.output + at);
      }
    }
  });
  return Fold(zero_if_finite, Plus())[0] == 0;
}

void SumPlainly(const WinogradTile& window, const float* input, const float* taps,
                const WinogradTile& tile, const WinogradOutput& to) {
  const int64_t channels = window.channels;
  const int64_t outputs = tile.channels;
  ForEachVector(outputs, [&](int64_t o, auto lanes) VIVACE_LAMBDA {
    Vec sums[4] = {};
    for (int64_t tap = 0; tap < 9; ++tap) {
      const float* pixels[4];
      VIVACE_UNROLL for (int p = 0; p < 4; ++p) {
        const int64_t y = p / 2 + tap / 3;
        const int64_t x = p % 2 + tap % 3;
        const bool inside = window.rows.Contains(y) && window.columns.Contains(x);
        pixels[p] =
            inside ? input + (window.corner + y * window.line_size + x * channels) : nullptr;
      }
      for (int64_t c = 0; c < channels; ++c) {
        const Vec weight = lanes.Load(taps + (tap * channels + c) * outputs + o);
        VIVACE_UNROLL for (int p = 0; p < 4; ++p) {
          if (pixels[p]) sums[p] = MulAdd(Splat(pixels[p][c]), weight, sums[p]);
        }
      }
    }
    VIVACE_UNROLL for (int p = 0; p < 4; ++p) {
      if (p / 2 >= tile.rows.end || p % 2 >= tile.columns.end) continue;
      const int64_t at = tile.corner + p / 2 * tile.line_size + p % 2 * outputs + o;
      if (to.bias) sums[p] += lanes.Load(to.bias + o);
      if (to.addend) sums[p] += lanes.Load(to.addend + at);
      lanes.Store(Clamp(sums[p], to.low, to.high), to.output + at);
    }
  });
}

constexpr WinogradLoops kLoops = {TransformFilter, TransformInput, TransformOutput, SumPlainly};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(WinogradLoops)
