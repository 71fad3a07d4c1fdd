#pragma once

// The integer instructions that differ between targets. Sums are kept in Bits, and wrap.

#if defined(__x86_64__)
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

#include "kernels/simd/vector.h"

VIVACE_SIMD_BEGIN

template <typename T, int kCount>
struct VectorOf {
  using Type [[gnu::vector_size(sizeof(T) * kCount)]] = T;
};
using Ints = VectorOf<int32_t, kLanes>::Type;
using Bytes = VectorOf<uint8_t, 4 * kLanes>::Type;
using Block = VectorOf<uint8_t, 16>::Type;

template <typename To, typename From>
VIVACE_INLINE To As(From x) {
  return __builtin_bit_cast(To, x);
}
template <typename T>
VIVACE_INLINE T LoadAs(const void* from) {
  T x;
  std::memcpy(&x, from, sizeof(x));
  return x;
}
template <typename T>
VIVACE_INLINE void StoreAs(T x, void* to) {
  std::memcpy(to, &x, sizeof(x));
}
VIVACE_INLINE Vec ToFloats(Bits x) { return __builtin_convertvector(As<Ints>(x), Vec); }

// Whether one instruction multiplies four pairs of bytes and adds them to a lane, and whether its
// first operand is then signed. The second always is.
inline constexpr bool kDotsBytes = kIsa == Isa::kAvx512 || kIsa == Isa::kNeon;
inline constexpr bool kDotsSigned = kIsa == Isa::kNeon;

#if defined(__x86_64__)

// VIVACE_X86 applies an instruction that works within each 128-bit block.
#if VIVACE_HIGHWAY && HWY_TARGET == HWY_AVX3
#define VIVACE_X86(name, a, b) As<Bits>(_mm512_##name(As<__m512i>(a), As<__m512i>(b)))
#elif VIVACE_HIGHWAY
#define VIVACE_X86(name, a, b) As<Bits>(_mm256_##name(As<__m256i>(a), As<__m256i>(b)))
#else
#define VIVACE_X86(name, a, b) \
  ByBlocks(As<Bits>(a), As<Bits>(b), [](__m128i x, __m128i y) { return _mm_##name(x, y); })

template <typename Op>
VIVACE_INLINE Bits ByBlocks(Bits a, Bits b, Op op) {
  struct Blocks {
    __m128i at[kLanes / 4];
  };
  Blocks x = As<Blocks>(a);
  for (int i = 0; i < kLanes / 4; ++i) x.at[i] = op(x.at[i], As<Blocks>(b).at[i]);
  return As<Bits>(x);
}
#endif

// Adds to each lane of `sum` the products of the two int16 in that lane of `a` and of `b`.
// Assembly, because Highway's targets lack VNNI, and GCC would copy each sum between registers.
VIVACE_INLINE Bits DotPairs(Bits sum, Bits a, Bits b) {
#if VIVACE_HIGHWAY && HWY_TARGET == HWY_AVX3
  asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#elif VIVACE_HIGHWAY
  Bits products;
  asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+x"(sum), "=&x"(products) : "x"(a), "x"(b));
#else
  sum += VIVACE_X86(madd_epi16, a, b);
#endif
  return sum;
}

// The same for four bytes, where kDotsBytes.
VIVACE_INLINE Bits DotQuads(Bits sum, Bits a, Bits b) {
#if VIVACE_HIGHWAY && HWY_TARGET == HWY_AVX3
  asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
#else
  using Shorts = VectorOf<int16_t, 2 * kLanes>::Type;
  sum = DotPairs(sum, a & 0x00ff00ff, As<Bits>(As<Shorts>(b << 8 & 0xff00ff00) >> 8));
  return DotPairs(sum, a >> 8 & 0x00ff00ff, As<Bits>(As<Shorts>(b) >> 8));
#endif
}

// Ties go to even. Too low a number gives the lowest integer.
VIVACE_INLINE Bits RoundToInts(Vec x) {
#if VIVACE_HIGHWAY && HWY_TARGET == HWY_AVX3
  return As<Bits>(_mm512_maskz_cvtps_epi32(0xffff, x));
#elif VIVACE_HIGHWAY
  return As<Bits>(_mm256_cvtps_epi32(x));
#else
  return ByBlocks(ToBits(x), Bits{},
                  [](__m128i y, __m128i) { return _mm_cvtps_epi32(_mm_castsi128_ps(y)); });
#endif
}

// The lanes of four vectors, in order, each saturated to an unsigned byte.
VIVACE_INLINE Bytes NarrowToBytes(Bits a, Bits b, Bits c, Bits d) {
  const Bits mixed =
      VIVACE_X86(packus_epi16, VIVACE_X86(packs_epi32, a, b), VIVACE_X86(packs_epi32, c, d));
  // Each block now holds four bytes from each vector.
  return [&]<int... kI>(std::integer_sequence<int, kI...>) VIVACE_LAMBDA {
    constexpr int kBlocks = kLanes / 4;
    return As<Bytes>(__builtin_shufflevector(mixed, mixed, kI % kBlocks * 4 + kI / kBlocks...));
  }
  (std::make_integer_sequence<int, kLanes>());
}

// Picks bytes within each block. An index with its top bit set gives zero.
VIVACE_INLINE Bits ShuffleBytes(Bits x, Bits indices) {
#if VIVACE_HIGHWAY
  return VIVACE_X86(shuffle_epi8, x, indices);
#else
  Bytes picked = As<Bytes>(indices);
  for (int i = 0; i < 4 * kLanes; ++i) {
    picked[i] = picked[i] & 0x80 ? 0 : As<Bytes>(x)[i / 16 * 16 + picked[i]];
  }
  return As<Bits>(picked);
#endif
}

#else

VIVACE_INLINE Bits DotPairs(Bits sum, Bits a, Bits b) {
  const auto x = As<int16x8_t>(a);
  const auto y = As<int16x8_t>(b);
  const int32x4_t low = vmull_s16(vget_low_s16(x), vget_low_s16(y));
  return sum + As<Bits>(vpaddq_s32(low, vmull_high_s16(x, y)));
}

// Only the assembler learns of the extension, so the compiler cannot use it anywhere else.
VIVACE_INLINE Bits DotQuads(Bits sum, Bits a, Bits b) {
  asm(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(a), "w"(b));
  return sum;
}

VIVACE_INLINE Bits RoundToInts(Vec x) { return As<Bits>(vcvtnq_s32_f32(x)); }

VIVACE_INLINE Bytes NarrowToBytes(Bits a, Bits b, Bits c, Bits d) {
  const int16x8_t low = vqmovn_high_s32(vqmovn_s32(As<int32x4_t>(a)), As<int32x4_t>(b));
  const int16x8_t high = vqmovn_high_s32(vqmovn_s32(As<int32x4_t>(c)), As<int32x4_t>(d));
  return As<Bytes>(vqmovun_high_s16(vqmovun_s16(low), high));
}

VIVACE_INLINE Bits ShuffleBytes(Bits x, Bits indices) {
  return As<Bits>(vqtbl1q_u8(As<uint8x16_t>(x), As<uint8x16_t>(indices)));
}

#endif

// DotPairs with `b` in memory, where it takes no register.
VIVACE_INLINE Bits DotPairsAt(Bits sum, Bits a, const uint32_t* b) {
#if VIVACE_HIGHWAY && HWY_TARGET == HWY_AVX2
  Bits products;
  asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
      : "+x"(sum), "=&x"(products)
      : "x"(a), "m"(*reinterpret_cast<const Unaligned*>(b)));
  return sum;
#else
  return DotPairs(sum, a, LoadAs<Bits>(b));
#endif
}

// Two int8 for each lane, as a pair of int16.
VIVACE_INLINE Bits LoadWidened(const int8_t* from) {
#if VIVACE_HIGHWAY
  const hn::ScalableTag<int16_t> wide;
  return As<Bits>(hn::PromoteTo(wide, hn::LoadU(hn::Rebind<int8_t, decltype(wide)>(), from)).raw);
#else
  return As<Bits>(__builtin_convertvector(LoadAs<VectorOf<int8_t, 2 * kLanes>::Type>(from),
                                          VectorOf<int16_t, 2 * kLanes>::Type));
#endif
}

// Lanes that fit an int16.
VIVACE_INLINE void StoreAsShorts(Bits x, int16_t* to) {
  StoreAs(__builtin_convertvector(As<Ints>(x), VectorOf<int16_t, kLanes>::Type), to);
}

// Plain SSE2 has no byte shuffle.
#if defined(__x86_64__)
inline constexpr bool kShufflesBytes = kIsa != Isa::kBaseline;
#else
inline constexpr bool kShufflesBytes = true;
#endif

VIVACE_INLINE Bits LaneNumbers() {
  static constexpr uint32_t kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return LoadAs<Bits>(kNumbers);
}

// The same 16 bytes in every block.
VIVACE_INLINE Bits RepeatBlock(const uint8_t* from) {
#if VIVACE_HIGHWAY
  return As<Bits>(hn::LoadDup128(hn::ScalableTag<uint8_t>(), from).raw);
#else
  uint8_t bytes[4 * kLanes];
  for (int i = 0; i < 4 * kLanes; ++i) bytes[i] = from[i % 16];
  return LoadAs<Bits>(bytes);
#endif
}

// Combines the lanes of `x` into one, by halves.
template <int kHalf = kLanes / 2, typename V, typename Op>
VIVACE_INLINE auto FoldLanes(V x, Op op) {
  if constexpr (kHalf == 0) {
    return x[0];
  } else {
    const V other = [&]<int... kI>(std::integer_sequence<int, kI...>) VIVACE_LAMBDA {
      return __builtin_shufflevector(x, x, (kI ^ kHalf)...);
    }
    (std::make_integer_sequence<int, kLanes>());
    return FoldLanes<kHalf / 2>(op(x, other), op);
  }
}
VIVACE_INLINE uint32_t SumOfLanes(Bits x) {
  return FoldLanes(x, [](Bits a, Bits b) VIVACE_LAMBDA { return a + b; });
}
VIVACE_INLINE int32_t MaxOfLanes(Ints x) {
  return FoldLanes(x, [](Ints a, Ints b) VIVACE_LAMBDA { return a > b ? a : b; });
}

VIVACE_SIMD_END
