#include "kernels/matmul/half_loops.h"
#include "kernels/simd/gemm_tile.h"
#include "kernels/simd/integer.h"

VIVACE_SIMD_BEGIN
namespace {

constexpr int kVectors = kRegisters == 32 ? 4 : 2;
constexpr int kWidth = kVectors * kLanes;

VIVACE_INLINE Bits LoadHalves(const uint16_t* from) {
#if VIVACE_HIGHWAY
  const hn::ScalableTag<uint32_t> wide;
  return As<Bits>(hn::PromoteTo(wide, hn::LoadU(hn::Rebind<uint16_t, decltype(wide)>(), from)).raw);
#else
  return __builtin_convertvector(LoadAs<VectorOf<uint16_t, kLanes>::Type>(from), Bits);
#endif
}

VIVACE_INLINE Vec LoadBFloat16(const uint16_t* from) { return FromBits(LoadHalves(from) << 16); }

VIVACE_INLINE Vec LoadFloat16(const uint16_t* from) {
#if VIVACE_HIGHWAY && HWY_TARGET == HWY_AVX3
  return _mm512_maskz_cvtph_ps(0xffff, LoadAs<__m256i>(from));
#elif VIVACE_HIGHWAY && HWY_TARGET == HWY_AVX2
  return _mm256_cvtph_ps(LoadAs<__m128i>(from));
#elif defined(__aarch64__)
  return vcvt_f32_f16(LoadAs<float16x4_t>(from));
#else
  const Bits half = LoadHalves(from);
  const Bits rest = half & 0x7fff;
  const Bits normal =
      ((rest << 13) + (112U << 23)) | (rest >= 0x7c00 ? Bits{} + 0x7f800000 : Bits{});
  return FromBits((half & 0x8000) << 16 |
                  (rest < 0x400 ? ToBits(ToFloats(rest) * 0x1p-24F) : normal));
#endif
}

template <Vec (*kLoad)(const uint16_t*)>
void Widen(const uint16_t* panel, int64_t depth, float* strips, int64_t strip_stride) {
  for (int64_t k = 0; k < depth; ++k, panel += kWidth, strips += kLanes) {
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v)
        Store(kLoad(panel + v * kLanes), strips + v * strip_stride);
  }
}

template <Vec (*kLoad)(const uint16_t*), int kRows>
void MultiplyRows(const GemmBlock& block, const uint16_t* weights) {
  constexpr int kPhases = kAccumulators / (kRows * kVectors);
  const int64_t depth = block.depth;
  for (int64_t column = 0; column < block.columns; column += kWidth) {
    Vec sums[kPhases][kRows][kVectors] = {};
    const auto step = [&](int phase, int64_t k) VIVACE_LAMBDA {
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v, weights += kLanes) {
        const Vec weight = kLoad(weights);
        VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
          sums[phase][r][v] = MulAdd(Splat(block.input[r * depth + k]), weight, sums[phase][r][v]);
        }
      }
    };
    int64_t k = 0;
    for (; k + kPhases <= depth; k += kPhases) {
      VIVACE_UNROLL for (int i = 0; i < kPhases * kWidth; i += 32)
          __builtin_prefetch(weights + 1024 + i);
      VIVACE_UNROLL for (int p = 0; p < kPhases; ++p) step(p, k + p);
    }
    for (; k < depth; ++k) step(0, k);
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
      const int64_t at = column + v * kLanes;
      if (at >= block.columns) break;
      const FirstLanes lanes(std::min<int64_t>(block.columns - at, kLanes));
      Tile<kRows, 1> tile;
      StartTile(block, 0, at, lanes, tile);
      VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
        VIVACE_UNROLL for (int p = 0; p < kPhases; ++p) tile.sums[r][0] += sums[p][r][v];
      }
      StoreTile(block, 0, at, lanes, tile);
    }
  }
}

template <Vec (*kLoad)(const uint16_t*)>
void Multiply(const GemmBlock& block, const uint16_t* panels) {
  static_assert(kRowsSummedInOrder == 3);
  block.rows == 1 ? MultiplyRows<kLoad, 1>(block, panels) : MultiplyRows<kLoad, 2>(block, panels);
}

constexpr HalfLoops kLoops = {kWidth,
                              {Widen<LoadFloat16>, Multiply<LoadFloat16>},
                              {Widen<LoadBFloat16>, Multiply<LoadBFloat16>}};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(HalfLoops)
