#pragma once

// The vector type of the instruction set that this file is being compiled for, and every operation
// that differs between them. Kernels use the compiler's vector operators for the rest.
//
// The build defines VIVACE_ISA as the name of an Isa enumerator, and passes no -m flags: only code
// between VIVACE_SIMD_BEGIN and VIVACE_SIMD_END, in a namespace of its own, gets wider
// instructions. So an inline function shared with the rest of the program can never hold one. Keep
// every #include outside that region.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

#include "kernels/dispatch.h"

// Highway has no target for plain SSE2, so the baseline is written with vector operators alone.
// The same code, at 16 lanes, stands in for AVX-512 in tests.
#ifdef HWY_BASELINE_TARGETS
#define VIVACE_HIGHWAY 1
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLE_PCLMUL_AES
#include <hwy/highway.h>
#define VIVACE_SIMD_BEGIN \
  HWY_BEFORE_NAMESPACE(); \
  namespace vivace::simd::VIVACE_ISA {
#define VIVACE_SIMD_END \
  }                     \
  HWY_AFTER_NAMESPACE();
#else
#define VIVACE_HIGHWAY 0
#define VIVACE_SIMD_BEGIN namespace vivace::simd::VIVACE_ISA {
#define VIVACE_SIMD_END }
#endif

// After VIVACE_SIMD_END: makes a file's `constexpr Loops kLoops` the one that LoopsFor finds.
#define VIVACE_EXPORT_LOOPS(Loops)                                                       \
  template <>                                                                            \
  const vivace::Loops& vivace::CompiledLoops<vivace::Loops, vivace::Isa::VIVACE_ISA>() { \
    return simd::VIVACE_ISA::kLoops;                                                     \
  }

#define VIVACE_INLINE inline __attribute__((always_inline))
#define VIVACE_NOINLINE __attribute__((noinline))
#define VIVACE_LAMBDA __attribute__((always_inline))
// An array of vectors stays in registers only if every loop over it is unrolled early.
#define VIVACE_UNROLL _Pragma("GCC unroll 32")

VIVACE_SIMD_BEGIN

inline constexpr Isa kIsa = Isa::VIVACE_ISA;
inline constexpr int kLanes = kIsa == Isa::kAvx512 ? 16 : kIsa == Isa::kAvx2 ? 8 : 4;
inline constexpr int kRegisters = kIsa == Isa::kAvx512 || kIsa == Isa::kNeon ? 32 : 16;
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

using Vec = float __attribute__((vector_size(4 * kLanes)));
using Bits = uint32_t __attribute__((vector_size(4 * kLanes)));

VIVACE_INLINE Vec Splat(float x) { return x - Vec{}; }
VIVACE_INLINE Bits ToBits(Vec x) { return reinterpret_cast<Bits>(x); }
VIVACE_INLINE Vec FromBits(Bits x) { return reinterpret_cast<Vec>(x); }

// No address needs more than a float's alignment.
struct __attribute__((packed, may_alias)) Unaligned {
  Vec value;
};
VIVACE_INLINE Vec Load(const float* from) {
  return reinterpret_cast<const Unaligned*>(from)->value;
}
VIVACE_INLINE void Store(Vec x, float* to) { reinterpret_cast<Unaligned*>(to)->value = x; }

#if VIVACE_HIGHWAY
namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
VIVACE_INLINE hn::Vec<Floats> Wrap(Vec x) { return hn::Vec<Floats>{x}; }
#endif

// Hides where a pointer came from. In an unrolled loop, the compiler would otherwise keep each of
// its values in a register of its own, and run out.
template <typename T>
VIVACE_INLINE T* Opaque(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

// Stops the compiler from loading `x` again for each instruction that uses it.
VIVACE_INLINE Vec InRegister(Vec x) {
#if VIVACE_HIGHWAY && defined(__x86_64__)
  asm("" : "+v"(x));
#endif
  return x;
}

// a * b + c, fused except on the baseline.
VIVACE_INLINE Vec MulAdd(Vec a, Vec b, Vec c) {
#if VIVACE_HIGHWAY
  return hn::MulAdd(Wrap(a), Wrap(b), Wrap(c)).raw;
#else
  return a * b + c;
#endif
}

VIVACE_INLINE Vec Sqrt(Vec x) {
#if VIVACE_HIGHWAY
  return hn::Sqrt(Wrap(x)).raw;
#else
  VIVACE_UNROLL for (int i = 0; i < kLanes; ++i) x[i] = __builtin_sqrtf(x[i]);
  return x;
#endif
}

// The larger and the smaller of two. A NaN in `x` is kept; one in `limit` may not be.
#if VIVACE_HIGHWAY && defined(__x86_64__)
VIVACE_INLINE Vec AtLeast(Vec x, Vec limit) { return hn::Max(Wrap(limit), Wrap(x)).raw; }
VIVACE_INLINE Vec AtMost(Vec x, Vec limit) { return hn::Min(Wrap(limit), Wrap(x)).raw; }
#elif VIVACE_HIGHWAY
// Highway picks the NEON instructions that drop NaN.
VIVACE_INLINE Vec AtLeast(Vec x, Vec limit) { return vmaxq_f32(x, limit); }
VIVACE_INLINE Vec AtMost(Vec x, Vec limit) { return vminq_f32(x, limit); }
#else
VIVACE_INLINE Vec AtLeast(Vec x, Vec limit) { return limit > x ? limit : x; }
VIVACE_INLINE Vec AtMost(Vec x, Vec limit) { return limit < x ? limit : x; }
#endif

// Four floats from each of kLanes / 4 places, which are four elements of `from` apart.
#if VIVACE_HIGHWAY
template <typename Tag>
VIVACE_INLINE hn::Vec<Tag> LoadQuads(Tag tag, const float* const* from, int64_t offset) {
  constexpr int kHalf = hn::MaxLanes(Tag()) / 2;
  if constexpr (kHalf == 2) {
    return hn::LoadU(tag, *from + offset);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, LoadQuads(half, from + kHalf, offset), LoadQuads(half, from, offset));
  }
}
#endif
VIVACE_INLINE Vec LoadQuads(const float* const* from, int64_t offset) {
#if VIVACE_HIGHWAY
  return LoadQuads(Floats(), from, offset).raw;
#else
  float values[kLanes];
  for (int i = 0; i < kLanes; i += 4) std::memcpy(values + i, from[i] + offset, 4 * sizeof(float));
  return Load(values);
#endif
}

// Loads and stores of the first `count` lanes, from 1 to kLanes, which touch no other memory.
class FirstLanes {
 public:
  VIVACE_INLINE explicit FirstLanes(int64_t count) : count_(static_cast<int>(count)) {}

  // The other lanes are zero.
  VIVACE_INLINE Vec Load(const float* from) const {
#if VIVACE_HIGHWAY && defined(__x86_64__)
    return hn::MaskedLoad(mask_, Floats(), from).raw;
#else
    if constexpr (kLanes == 4) {
      return Vec{from[0], count_ > 1 ? from[1] : 0, count_ > 2 ? from[2] : 0,
                 count_ > 3 ? from[3] : 0};
    }
    Vec x = {};
    std::memcpy(&x, from, sizeof(float) * count_);
    return x;
#endif
  }

  VIVACE_INLINE void Store(Vec x, float* to) const {
#if VIVACE_HIGHWAY && HWY_TARGET == HWY_AVX3
    hn::BlendedStore(Wrap(x), mask_, Floats(), to);
#elif VIVACE_HIGHWAY
    // AVX2 has a masked store, but it takes AMD's cores some twenty cycles.
    StoreByHalves(Wrap(x), Floats(), to);
#else
    VIVACE_UNROLL for (int i = 0; i < kLanes; ++i) {
      if (i < count_) to[i] = x[i];
    }
#endif
  }

  // These lanes of `x`, and the rest of `other`.
  VIVACE_INLINE Vec Select(Vec x, Vec other) const {
    static constexpr float kIndices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return VIVACE_ISA::Load(kIndices) < static_cast<float>(count_) ? x : other;
  }

 private:
  int count_;

#if VIVACE_HIGHWAY
  template <typename Tag>
  VIVACE_INLINE void StoreByHalves(hn::Vec<Tag> x, Tag tag, float* to) const {
    constexpr int kSize = hn::MaxLanes(Tag());
    if (kSize == kLanes && count_ == kLanes) return hn::StoreU(x, tag, to);
    const hn::Half<Tag> half;
    auto rest = hn::LowerHalf(half, x);
    if (count_ & (kSize / 2)) {
      hn::StoreU(rest, half, to);
      rest = hn::UpperHalf(half, x);
      to += kSize / 2;
    }
    if constexpr (kSize > 2) StoreByHalves(rest, half, to);
  }

  hn::Mask<Floats> mask_ = hn::FirstN(Floats(), count_);
#endif
};

// The same interface for whole vectors, so that a loop's body is written once.
struct AllLanes {
  VIVACE_INLINE Vec Load(const float* from) const { return VIVACE_ISA::Load(from); }
  VIVACE_INLINE void Store(Vec x, float* to) const { VIVACE_ISA::Store(x, to); }
  VIVACE_INLINE Vec Select(Vec x, Vec) const { return x; }
};

// Calls `body(i, lanes)` for each vector of `count` elements. `lanes` does its loads and stores.
template <typename Body>
VIVACE_INLINE void ForEachVector(int64_t count, const Body& body) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) body(i, AllLanes());
  if (i < count) body(i, FirstLanes(count - i));
}

VIVACE_SIMD_END
