#include <array>
#include <utility>

#include "kernels/elementwise/map_loops.h"
#include "kernels/simd/functions.h"

VIVACE_SIMD_BEGIN
namespace {

template <MapFn kFunction>
VIVACE_INLINE Vec Apply(Vec x) {
  using enum MapFn;
  if constexpr (kFunction == kNegate) return -x;
  if constexpr (kFunction == kAbs) return Abs(x);
  if constexpr (kFunction == kSign) return x > 0 ? Splat(1) : x < 0 ? Splat(-1) : x;
  if constexpr (kFunction == kFloor) return Floor(x);
  if constexpr (kFunction == kCeil) return Ceil(x);
  if constexpr (kFunction == kRound) return Round(x);
  if constexpr (kFunction == kSqrt) return Sqrt(x);
  if constexpr (kFunction == kRsqrt) return 1 / Sqrt(x);
  if constexpr (kFunction == kLog) return Log(x);
  if constexpr (kFunction == kLog1p) return Log1p(x);
  if constexpr (kFunction == kExpm1) return WholeExpm1(x);
  if constexpr (kFunction == kSin) return Sin(x);
  if constexpr (kFunction == kCos) return Cos(x);
  if constexpr (kFunction == kTan) return Tan(x);
  if constexpr (kFunction == kAsin) return Asin(x);
  if constexpr (kFunction == kAcos) return Acos(x);
  if constexpr (kFunction == kAtan) return Atan(x);
  if constexpr (kFunction == kSinh) return Sinh(x);
  if constexpr (kFunction == kCosh) return Cosh(x);
  if constexpr (kFunction == kAsinh) return Asinh(x);
  if constexpr (kFunction == kAcosh) return Acosh(x);
  if constexpr (kFunction == kAtanh) return Atanh(x);
  if constexpr (kFunction == kErf) return Erf(x);
  if constexpr (kFunction == kErfc) return Erfc(x);
  if constexpr (kFunction == kLgamma) return Lgamma(x);
}

template <MapFn kFunction>
void Map(const float* x, int64_t count, float* y) {
  ForEachVector(count, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    lanes.Store(Apply<kFunction>(lanes.Load(x + i)), y + i);
  });
}

template <size_t... kFunctions>
constexpr std::array<MapLoops::Map, sizeof...(kFunctions)> EachMap(
    std::index_sequence<kFunctions...>) {
  return {Map<static_cast<MapFn>(kFunctions)>...};
}

MapLoops::Map MapFor(MapFn function) {
  static constexpr auto kByFunction =
      EachMap(std::make_index_sequence<static_cast<size_t>(MapFn::kLgamma) + 1>());
  return kByFunction.at(static_cast<size_t>(function));
}

// Not fused, so that it rounds as TensorFlow does.
void BlendRows(const float* x, const Blend* blends, int64_t count, int64_t inner, float* y) {
  for (const Blend* blend = blends; blend != blends + count; ++blend, y += inner) {
    const float* first = x + blend->first * inner;
    const float* second = x + blend->second * inner;
    const Vec share = Splat(blend->share);
    ForEachVector(inner, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
      const Vec start = lanes.Load(first + i);
      lanes.Store(start + (lanes.Load(second + i) - start) * share, y + i);
    });
  }
}

constexpr MapLoops kLoops = {MapFor, BlendRows};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(MapLoops)
