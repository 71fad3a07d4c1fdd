#include "kernels/conv/window_loops.h"
#include "kernels/simd/math.h"

VIVACE_SIMD_BEGIN
namespace {

// Calls `body(plane, row, input)` for each line of input under the windows.
template <typename Body>
VIVACE_INLINE void ForEachInputLine(const WindowLine& line, const Body& body) {
  const float* plane = line.input;
  for (int64_t z = line.planes.first; z < line.planes.end; ++z, plane += line.plane_stride) {
    const float* row = plane;
    for (int64_t y = line.rows.first; y < line.rows.end; ++y, row += line.row_stride) {
      body(z, y, row);
    }
  }
}

// kPixels neighbours, one vector of channels at a time. A row of the filter stays in registers
// while the window slides, so each input is loaded once for all the outputs that it reaches. At
// most kTaps / 2 columns at either end are padding.
template <int kTaps, int kStride, int kPixels>
VIVACE_NOINLINE void DepthwiseTile(const Geometry& geometry, const WindowLine& line,
                                   const DepthwiseFilter& filter, int64_t x, const float* addend,
                                   float* output) {
  constexpr int kColumns = (kPixels - 1) * kStride + kTaps;
  const int64_t channels = line.channels;
  const int64_t start = geometry.width.InputAt(x);
  const int64_t end = geometry.width.input - start;
  const int64_t rows = line.rows.size();
  const int64_t row_stride = line.row_stride;
  const int64_t filter_size = 1 + geometry.height.taps * kTaps;
  const int64_t first_weight = (1 + line.rows.first * kTaps) * kLanes;
  const float* input = line.input;
  const float* packed = filter.packed;
  ForEachVector(channels, [&](int64_t c, auto lanes) VIVACE_LAMBDA {
    const float* weights = packed + c * filter_size;
    Vec sums[kPixels];
    VIVACE_UNROLL for (int p = 0; p < kPixels; ++p) sums[p] = Load(weights);
    weights += first_weight;
    const float* row = input + start * channels + c;
    for (int64_t y = 0; y < rows; ++y, row += row_stride, weights += kTaps * kLanes) {
      Vec taps[kTaps];
      VIVACE_UNROLL for (int t = 0; t < kTaps; ++t) taps[t] = Load(weights + t * kLanes);
      const float* from = row;
      VIVACE_UNROLL for (int j = 0; j < kColumns; ++j, from = Opaque(from + channels)) {
        if (j < kTaps / 2 && start + j < 0) continue;
        if (j >= kColumns - kTaps / 2 && j >= end) continue;
        const Vec value = InRegister(lanes.Load(from));
        VIVACE_UNROLL for (int t = 0; t < kTaps; ++t) {
          const int p = (j - t) / kStride;
          if (j >= t && (j - t) % kStride == 0 && p < kPixels) {
            sums[p] = MulAdd(value, taps[t], sums[p]);
          }
        }
      }
    }
    if (addend) {
      const float* from = addend + x * channels + c;
      VIVACE_UNROLL for (int p = 0; p < kPixels; ++p, from = Opaque(from + channels)) {
        sums[p] += lanes.Load(from);
      }
    }
    const Vec low = Splat(filter.low);
    const Vec high = Splat(filter.high);
    float* to = output + x * channels + c;
    VIVACE_UNROLL for (int p = 0; p < kPixels; ++p, to = Opaque(to + channels)) {
      lanes.Store(Clamp(sums[p], low, high), to);
    }
  });
}

// Tiles of eight and seven cover most widths exactly. Otherwise the last overlaps the one before.
template <int kTaps, int kStride>
void DepthwiseTiles(const Geometry& geometry, const WindowLine& line, const DepthwiseFilter& filter,
                    const float* addend, float* output) {
  const int64_t end = line.pixels.end;
  for (int64_t x = line.pixels.first; x < end;) {
    const int64_t left = end - x;
    if (left >= 7 && left % 8 != 0 && (left % 7 == 0 || left % 8 > 4)) {
      DepthwiseTile<kTaps, kStride, 7>(geometry, line, filter, x, addend, output);
      x += 7;
    } else if (left >= 8) {
      DepthwiseTile<kTaps, kStride, 8>(geometry, line, filter, x, addend, output);
      x += 8;
    } else {
      x = std::min(x, end - 3);
      DepthwiseTile<kTaps, kStride, 3>(geometry, line, filter, x, addend, output);
      x += 3;
    }
  }
}

// Calls `body(c, lanes, vectors)` for groups of four vectors of channels, which gives a sum over
// the taps enough chains in flight, and then for single ones.
template <typename Body>
VIVACE_INLINE void ForEachVectorGroup(int64_t channels, const Body& body) {
  int64_t c = 0;
  for (; c + 4 * kLanes <= channels; c += 4 * kLanes) {
    body(c, AllLanes(), std::integral_constant<int, 4>());
  }
  ForEachVector(channels - c, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    body(c + i, lanes, std::integral_constant<int, 1>());
  });
}

void DepthwisePixels(const Geometry& geometry, const WindowLine& line,
                     const DepthwiseFilter& filter, const float* addend, float* output) {
  const SlidingAxis width = geometry.width;
  const int64_t channels = line.channels;
  const int64_t filter_size = 1 + geometry.taps();
  for (int64_t x = line.pixels.first; x < line.pixels.end; ++x) {
    const Interval taps = width.TapsInside(x);
    ForEachVectorGroup(channels, [&](int64_t c, auto lanes, auto vectors) VIVACE_LAMBDA {
      constexpr int kVectors = decltype(vectors)::value;
      const float* packed = filter.packed + c * filter_size;
      Vec sums[kVectors];
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[v] = Load(packed + v * filter_size * kLanes);
      }
      ForEachInputLine(line, [&](int64_t z, int64_t y, const float* row) VIVACE_LAMBDA {
        const float* weights = packed + (1 + (z * geometry.height.taps + y) * width.taps) * kLanes;
        for (int64_t t = taps.first; t < taps.end; ++t) {
          const float* from = row + width.InputAt(x, t) * channels + c;
          VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
            const Vec weight = Load(weights + (v * filter_size + t) * kLanes);
            sums[v] = MulAdd(lanes.Load(from + v * kLanes), weight, sums[v]);
          }
        }
      });
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
        const int64_t at = x * channels + c + v * kLanes;
        if (addend) sums[v] += lanes.Load(addend + at);
        lanes.Store(Clamp(sums[v], filter.low, filter.high), output + at);
      }
    });
  }
}

WindowLoops::Depthwise DepthwiseFor(const Geometry& geometry) {
  const SlidingAxis& width = geometry.width;
  if (!geometry.depth.IsPointwise() || width.dilation != 1 || width.stride > 2 ||
      width.output < 3 || std::max(width.before, width.after()) > width.taps / 2) {
    return DepthwisePixels;
  }
  if (width.taps == 3) return width.stride == 1 ? DepthwiseTiles<3, 1> : DepthwiseTiles<3, 2>;
  if (width.taps == 5) return width.stride == 1 ? DepthwiseTiles<5, 1> : DepthwiseTiles<5, 2>;
  if (width.taps == 7 && width.stride == 1) return DepthwiseTiles<7, 1>;
  return DepthwisePixels;
}

template <bool kAverage>
void Pool(const SlidingAxis& width, const WindowLine& line, float* output) {
  const int64_t channels = line.channels;
  const int64_t step = width.dilation * channels;
  for (int64_t x = line.pixels.first; x < line.pixels.end; ++x) {
    const Interval taps = width.TapsInside(x);
    const int64_t start = width.InputAt(x, taps.first) * channels;
    const auto count = static_cast<float>(line.planes.size() * line.rows.size() * taps.size());
    ForEachVectorGroup(channels, [&](int64_t c, auto lanes, auto vectors) VIVACE_LAMBDA {
      constexpr int kVectors = decltype(vectors)::value;
      Vec totals[kVectors];
      VIVACE_UNROLL for (Vec& total : totals) total = Splat(kAverage ? 0 : -kInfinity);
      ForEachInputLine(line, [&](int64_t, int64_t, const float* row) VIVACE_LAMBDA {
        const float* from = row + start + c;
        for (int64_t t = taps.first; t < taps.end; ++t, from += step) {
          VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
            const Vec value = lanes.Load(from + v * kLanes);
            totals[v] = kAverage ? totals[v] + value : Maximum(totals[v], value);
          }
        }
      });
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
        lanes.Store(kAverage ? totals[v] / count : totals[v],
                    output + x * channels + c + v * kLanes);
      }
    });
  }
}

// These two round their stores up to whole vectors.
VIVACE_INLINE void CopyRun(const float* from, int64_t count, float* to) {
  ForEachVector(count,
                [&](int64_t i, auto lanes) VIVACE_LAMBDA { Store(lanes.Load(from + i), to + i); });
}
VIVACE_INLINE void ClearRun(int64_t count, float* to) {
  for (int64_t i = 0; i < count; i += kLanes) Store(Vec{}, Opaque(to + i));
}

// One line of input gives each patch `width.taps * count` floats.
VIVACE_INLINE void GatherLine(const SlidingAxis& width, const WindowLine& line, Interval adjacent,
                              const float* row, int64_t count, float* to, int64_t patch_stride) {
  const int64_t channels = line.channels;
  for (int64_t x = line.pixels.first; x < line.pixels.end;) {
    if (adjacent.Contains(x)) {
      const int64_t run = width.taps * count;
      const int64_t step = width.stride * channels;
      const float* from = row + width.InputAt(x) * channels;
      const int64_t end = std::min(adjacent.end, line.pixels.end);
      for (; x < end; ++x, from += step, to += patch_stride) CopyRun(from, run, to);
      continue;
    }
    const Interval taps = width.TapsInside(x);
    ClearRun(taps.first * count, to);
    for (int64_t t = taps.first; t < taps.end; ++t) {
      CopyRun(row + width.InputAt(x, t) * channels, count, to + t * count);
    }
    ClearRun((width.taps - taps.end) * count, to + taps.end * count);
    ++x;
    to += patch_stride;
  }
}

void Gather(const Geometry& geometry, const WindowLine& line, int64_t count, float* patches,
            int64_t patch_stride) {
  const SlidingAxis width = geometry.width;
  // The pixels whose taps lie side by side in memory.
  const Interval adjacent =
      width.dilation == 1 && count == line.channels ? width.Interior() : Interval();
  const int64_t run = width.taps * count;
  for (int64_t z = 0; z < geometry.depth.taps; ++z) {
    for (int64_t y = 0; y < geometry.height.taps; ++y, patches += run) {
      if (line.planes.Contains(z) && line.rows.Contains(y)) {
        const float* row = line.input + (z - line.planes.first) * line.plane_stride +
                           (y - line.rows.first) * line.row_stride;
        GatherLine(width, line, adjacent, row, count, patches, patch_stride);
      } else {
        for (int64_t i = 0; i < line.pixels.size(); ++i) ClearRun(run, patches + i * patch_stride);
      }
    }
  }
}

void Scatter(const SlidingAxis& width, Interval pixels, int64_t channels, const float* patches,
             float* line) {
  for (int64_t x = pixels.first; x < pixels.end; ++x, patches += width.taps * channels) {
    const Interval taps = width.TapsInside(x);
    const int64_t together = width.dilation == 1 ? taps.size() : 1;
    for (int64_t t = taps.first; t < taps.end; t += together) {
      const float* from = patches + t * channels;
      float* to = line + width.InputAt(x, t) * channels;
      ForEachVector(together * channels, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
        lanes.Store(lanes.Load(to + i) + lanes.Load(from + i), to + i);
      });
    }
  }
}

constexpr WindowLoops kLoops = {kLanes, DepthwiseFor, Pool<false>, Pool<true>, Gather, Scatter};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(WindowLoops)
