#pragma once

// Bytes into the lanes of vectors, and back.

#include <array>
#include <type_traits>

#include "kernels/quantized/bytes.h"
#include "kernels/simd/integer.h"

VIVACE_SIMD_BEGIN

// A byte for each lane: a quarter of a vector.
using Quarter =
    std::conditional_t<kLanes == 16, Block, std::conditional_t<kLanes == 8, uint64_t, uint32_t>>;

VIVACE_INLINE Quarter QuarterOf(Bytes x, int part = 0) {
  return LoadAs<Quarter>(reinterpret_cast<const Quarter*>(&x) + part);
}

template <int kPart>
VIVACE_INLINE auto HalfOf(Bytes x) {
  return [&]<int... kI>(std::integer_sequence<int, kI...>) VIVACE_LAMBDA {
    return __builtin_shufflevector(As<Bits>(x), As<Bits>(x), kPart * kLanes / 2 + kI...);
  }
  (std::make_integer_sequence<int, kLanes / 2>());
}

// Loads and stores of a byte for every lane.
struct AllBytes {
  VIVACE_INLINE Quarter Load(const uint8_t* from) const { return LoadAs<Quarter>(from); }
  VIVACE_INLINE void Store(Quarter x, uint8_t* to) const { StoreAs(x, to); }
};

// The same for the first `count` lanes, from 1 to kLanes. No other memory is touched.
class FirstBytes {
 public:
  VIVACE_INLINE explicit FirstBytes(int64_t count) : count_(static_cast<int>(count)) {}
  VIVACE_INLINE int count() const { return count_; }

#if VIVACE_HIGHWAY && HWY_TARGET == HWY_AVX3
  VIVACE_INLINE Quarter Load(const uint8_t* from) const {
    return As<Quarter>(_mm_maskz_loadu_epi8((1 << count_) - 1, from));
  }
  VIVACE_INLINE void Store(Quarter x, uint8_t* to) const {
    _mm_mask_storeu_epi8(to, (1 << count_) - 1, As<__m128i>(x));
  }
#else
  VIVACE_INLINE Quarter Load(const uint8_t* from) const {
    if (count_ == kLanes) return LoadAs<Quarter>(from);
    Number x = 0;
    for (int i = count_ - 1; i >= 0; --i) x = x << 8 | from[i];
    return As<Quarter>(x);
  }
  VIVACE_INLINE void Store(Quarter x, uint8_t* to) const {
    if (count_ == kLanes) return StoreAs(x, to);
    auto rest = As<Number>(x);
    VIVACE_UNROLL for (int size = kLanes / 2; size > 0; size /= 2) {
      if ((count_ & size) == 0) continue;
      std::memcpy(to, &rest, size);
      to += size;
      rest >>= 8 * size;
    }
  }
#endif

 private:
  using Number = std::conditional_t<kLanes == 16, __uint128_t, Quarter>;
  int count_;
};

// Spreads bytes over the lanes: those of one source, or of two as the halves of each lane.
class Spreader {
 public:
  // Each byte is moved up by `shift` bits, 0 or 8. At 8, a signed byte fills an int16 with no work
  // on its sign.
  VIVACE_INLINE explicit Spreader(int shift = 0) : shift_(shift) {
    // ShuffleBytes finds a lane's two bytes 4 apart in its block, or on AVX2 8 apart.
    const auto lane = LaneNumbers() % (kLanes == 8 ? 8 : 4);
    const Bits second = lane + (kLanes == 8 ? 8 : 4);
    const Bits pairs = lane | second << 16 | 0x80008000;
    pairs_ = shift == 0 ? pairs : pairs << 8 | 0x80;
  }

  VIVACE_INLINE Bits Pairs(Quarter low, Quarter high) const {
    if constexpr (kShufflesBytes) return ShuffleBytes(SideBySide(low, high), pairs_);
    return (Widen(low) | Widen(high) << 16) << shift_;
  }

  // Each byte as an unsigned lane, with no shift.
  static VIVACE_INLINE Bits Widen(Quarter x) {
#if VIVACE_HIGHWAY && HWY_TARGET == HWY_AVX3
    return As<Bits>(_mm512_maskz_cvtepu8_epi32(0xffff, As<__m128i>(x)));
#elif defined(__x86_64__) && !VIVACE_HIGHWAY
    const Bits shorts = VIVACE_X86(unpacklo_epi8, SideBySide(x, x), Bits{});
    return VIVACE_X86(unpacklo_epi16, shorts, Bits{});
#else
    return ShuffleBytes(SideBySide(x, x), LaneNumbers() | 0x80808000);
#endif
  }

 private:
  // Gives each block the bytes of `a` that its lanes need, followed by those of `b`.
  static VIVACE_INLINE Bits SideBySide(Quarter a, Quarter b) {
#if VIVACE_HIGHWAY && HWY_TARGET == HWY_AVX2
    // Loads that broadcast, and a blend, keep the shuffle ports free.
    return As<Bits>(_mm256_blend_epi32(_mm256_set1_epi64x(a), _mm256_set1_epi64x(b), 0xcc));
#else
    const Bits picks = LaneNumbers() / 4 + LaneNumbers() % 2 * kLanes;
#if VIVACE_HIGHWAY && HWY_TARGET == HWY_AVX3
    return As<Bits>(_mm512_permutex2var_epi32(_mm512_castsi128_si512(As<__m128i>(a)),
                                              As<__m512i>(picks),
                                              _mm512_castsi128_si512(As<__m128i>(b))));
#else
    using Words = std::array<uint32_t, kLanes / 4>;
    Bits picked = {};
    VIVACE_UNROLL for (int i = 0; i < kLanes; ++i) {
      if (i % 4 < 2) picked[i] = As<Words>(picks[i] < kLanes ? a : b)[picks[i] % kLanes];
    }
    return picked;
#endif
#endif
  }

  int shift_;
  Bits pairs_;
};

// Reads bytes as the numbers that they stand for.
class Decoder {
 public:
  VIVACE_INLINE explicit Decoder(ByteCoding coding)
      : bits_(As<uint32_t>(kUnitsInLastPlace) + coding.flip() + Bits{}),
        zero_(Splat(kUnitsInLastPlace + static_cast<float>(coding.unsigned_zero()))) {}

  VIVACE_INLINE Vec operator()(Quarter x) const {
    return FromBits(Spreader::Widen(x) ^ bits_) - zero_;
  }

 private:
  // A byte put into the low bits of this float is added to it.
  static constexpr float kUnitsInLastPlace = 1 << 23;
  Bits bits_;
  Vec zero_;
};

// Rounds four vectors to the bytes of a range. Each number has had range.flip() added to it, so
// that one way of saturating serves both types.
class Encoder {
 public:
  VIVACE_INLINE explicit Encoder(ByteRange range)
      : high_(Splat(static_cast<float>(range.high + range.flip()))),
        low_(static_cast<uint8_t>(range.low + range.flip()) + Bytes{}),
        flip_(range.flip() + Bytes{}) {}

  VIVACE_INLINE Bytes operator()(Vec a, Vec b, Vec c, Vec d) const {
    const Bytes y = NarrowToBytes(Round(a), Round(b), Round(c), Round(d));
    return (y > low_ ? y : low_) ^ flip_;
  }

 private:
  VIVACE_INLINE Bits Round(Vec x) const { return RoundToInts(AtMost(x, high_)); }

  Vec high_;
  Bytes low_;
  Bytes flip_;
};

// Sets `count` bytes from `compute(i, lanes)`, which gives the vector of them that starts at `i`.
template <typename Compute>
VIVACE_INLINE void EncodeEach(int64_t count, const Encoder& encode, uint8_t* y,
                              const Compute& compute) {
  const AllBytes all;
  int64_t i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    StoreAs(encode(compute(i, all), compute(i + kLanes, all), compute(i + 2 * kLanes, all),
                   compute(i + 3 * kLanes, all)),
            y + i);
  }
  for (; i < count; i += kLanes) {
    const FirstBytes lanes(std::min<int64_t>(kLanes, count - i));
    const Vec x = compute(i, lanes);
    lanes.Store(QuarterOf(encode(x, x, x, x)), y + i);
  }
}

VIVACE_SIMD_END
