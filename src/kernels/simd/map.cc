#include "kernels/elementwise/map_loops.h"
#include "kernels/simd/math.h"

VIVACE_SIMD_BEGIN
namespace {

VIVACE_INLINE Vec Log(Vec x) {
  using Integers = int32_t __attribute__((vector_size(4 * kLanes)));
  const auto subnormal = x < std::numeric_limits<float>::min();
  // x = m * 2^n, with m between the square roots of 1/2 and 2.
  constexpr uint32_t kRootOfHalf = 0x3f3504f3;
  const Bits offset = ToBits(subnormal ? x * 0x1p23f : x) - kRootOfHalf;
  const Vec m = FromBits((offset & 0x7fffff) + kRootOfHalf);
  const Vec n = __builtin_convertvector(reinterpret_cast<Integers>(offset) >> 23, Vec) -
                (subnormal ? Splat(23) : Vec{});
  // log(m) = 2 atanh((m - 1) / (m + 1)).
  const Vec s = (m - 1) / (m + 1);
  const Vec series = s * Polynomial(s * s, 2.0f, 2.0f / 3, 2.0f / 5, 2.0f / 7, 2.0f / 9);
  const Vec result = x < kInfinity ? MulAdd(n, Splat(0.69314718f), series) : x;
  return x > 0 ? result : x == 0 ? Splat(-kInfinity) : Splat(__builtin_nanf(""));
}

template <MapFn kFunction>
VIVACE_INLINE Vec Apply(Vec x) {
  if constexpr (kFunction == MapFn::kNegate) return -x;
  if constexpr (kFunction == MapFn::kAbs) return Abs(x);
  if constexpr (kFunction == MapFn::kSqrt) return Sqrt(x);
  if constexpr (kFunction == MapFn::kRsqrt) return 1 / Sqrt(x);
  if constexpr (kFunction == MapFn::kLog) return Log(x);
}

template <MapFn kFunction>
void Map(const float* x, int64_t count, float* y) {
  ForEachVector(count, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    lanes.Store(Apply<kFunction>(lanes.Load(x + i)), y + i);
  });
}

MapLoops::Map MapFor(MapFn function) {
  using enum MapFn;
  static constexpr MapLoops::Map kByFunction[] = {Map<kNegate>, Map<kAbs>, Map<kSqrt>, Map<kRsqrt>,
                                                  Map<kLog>};
  return kByFunction[static_cast<int>(function)];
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
