#pragma once

// Functions of each lane. All give NaN for NaN. The coefficients are minimax fits.

#include "kernels/simd/vector.h"

VIVACE_SIMD_BEGIN

VIVACE_INLINE Vec Abs(Vec x) { return FromBits(ToBits(x) & 0x7fffffff); }
VIVACE_INLINE Vec Clamp(Vec x, Vec low, Vec high) { return AtMost(AtLeast(x, low), high); }
VIVACE_INLINE Vec Clamp(Vec x, float low, float high) { return Clamp(x, Splat(low), Splat(high)); }

// NaN if either is.
VIVACE_INLINE Vec Maximum(Vec a, Vec b) { return b == b ? AtLeast(a, b) : b; }
VIVACE_INLINE Vec Minimum(Vec a, Vec b) { return b == b ? AtMost(a, b) : b; }

// c0 + c1 x + c2 x^2 + ...
template <typename... Floats>
VIVACE_INLINE Vec Polynomial(Vec x, float c0, Floats... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Splat(c0);
  } else {
    return MulAdd(Polynomial(x, rest...), x, Splat(c0));
  }
}

// exp(x) = scale * (1 + excess), where scale is a power of two.
struct ExpParts {
  Vec scale;
  Vec excess;
};

// Below this, the scale is zero. So results too small to be normal floats are flushed, as they are
// in TensorFlow, which spares later steps the slow arithmetic of subnormals.
inline constexpr float kLowestExponent = -88;

// Adding this rounds to an integer, and leaves it in the low bits with the bias of an exponent.
inline constexpr float kExponentBias = 0x1.8p23f + 127;

// For x from kLowestExponent to 88. The scale is divided by 2^kHalvings, which shifts that range.
template <int kHalvings = 0>
VIVACE_INLINE ExpParts SplitExp(Vec x) {
  constexpr float kRounder = kExponentBias - kHalvings;
  const Vec biased = MulAdd(x, Splat(1.44269504f), Splat(kRounder));
  const Vec n = biased - kRounder;
  // ln 2 in two parts, the first so short that its product with n is exact.
  const Vec r = MulAdd(n, Splat(2.12194440e-4f), MulAdd(n, Splat(-0.693359375f), x));
  const Vec tail = Polynomial(r, 0.49999997f, 0.16666543f, 0.0416672f, 0.008366541f, 0.0013882525f);
  return {FromBits(ToBits(biased) << 23), MulAdd(r * r, tail, r)};
}

// For x up to 88.
VIVACE_INLINE Vec BoundedExp(Vec x) {
  const ExpParts parts = SplitExp(AtLeast(x, Splat(kLowestExponent)));
  return MulAdd(parts.scale, parts.excess, parts.scale);
}

VIVACE_INLINE Vec Exp(Vec x) {
  // The largest floats need a scale of 2^128, which is not one.
  const ExpParts half = SplitExp<1>(Clamp(x, kLowestExponent + 0.7f, 89));
  return half.scale * MulAdd(half.excess, Splat(2), Splat(2));
}

// 2^x, for x from -1/2 to 1/2.
VIVACE_INLINE Vec NearExp2(Vec x) {
  return Polynomial(x, 1.0f, 0.693147f, 0.24022242f, 0.055507336f, 0.009671513f, 0.0013264727f);
}

// exp(x) / 2^halvings, for x up to 0. Cheaper than BoundedExp, but a result near 1e-30 is only
// within 1e-6 of its value.
class HalvedExp {
 public:
  VIVACE_INLINE explicit HalvedExp(int halvings)
      : rounder_(Splat(kExponentBias - halvings)), lowest_(Splat((halvings - 127) * 0.69314718f)) {}

  VIVACE_INLINE Vec operator()(Vec x) const {
    x = AtLeast(x, lowest_);
    const Vec biased = MulAdd(x, Splat(1.44269504f), rounder_);
    return FromBits(ToBits(biased) << 23) *
           NearExp2(MulAdd(x, Splat(1.44269504f), rounder_ - biased));
  }

 private:
  Vec rounder_;
  Vec lowest_;
};

// exp(x) - 1, for x up to 88.
VIVACE_INLINE Vec Expm1(Vec x) {
  const ExpParts parts = SplitExp(AtLeast(x, Splat(kLowestExponent)));
  return MulAdd(parts.scale, parts.excess, parts.scale - 1);
}

// Keeps its relative accuracy for very negative x, so that its logarithm is right.
VIVACE_INLINE Vec Sigmoid(Vec x) {
  const Vec e = BoundedExp(-Abs(x));
  return (x < 0 ? e : Splat(1)) / (e + 1);
}

// The next two are rational functions, which may pass their limits by 2e-7. Each input is clamped
// where the quotient rounds to exactly the limit, with or without fused multiply-adds.

VIVACE_INLINE Vec RationalTanh(Vec x) {
  x = Clamp(x, -8.56f, 8.56f);
  const Vec z = x * x;
  const Vec p = Polynomial(z, 1.0f, 0.13409549f, 0.0035295174f, 2.11714e-5f, 1.4146429e-8f);
  const Vec q = Polynomial(z, 1.0f, 0.46742874f, 0.026005907f, 3.3412667e-4f, 8.097636e-7f);
  return x * p / q;
}

// For gates: cheaper than Sigmoid, but accurate only in absolute terms, to 3e-7. The denominator's
// leading coefficient is 1, which moves one step from the busy multipliers to the adders.
VIVACE_INLINE Vec RationalSigmoid(Vec x) {
  x = Clamp(x, -16, 16);
  const Vec z = x * x;
  const Vec p = Polynomial(z, 2.7517725e8f, 8.864939e6f, 50040.47f, 47.295303f);
  Vec q = z + 4006.0156f;
  q = MulAdd(q, z, Splat(1.6265328e6f));
  q = MulAdd(q, z, Splat(1.2718473e8f));
  q = MulAdd(q, z, Splat(1.1007099e9f));
  return x * p / q + 0.5f;
}

VIVACE_INLINE Vec Tanh(Vec x) { return Clamp(RationalTanh(x), -1, 1); }

VIVACE_INLINE Vec HardSigmoid(Vec x, Vec slope, Vec offset) {
  return Clamp(MulAdd(x, slope, offset), 0, 1);
}

VIVACE_INLINE Vec Softplus(Vec x) {
  // log(1 + e) = 2 atanh(e / (2 + e)), whose series converges fast, as the quotient is at most 1/3.
  const Vec e = BoundedExp(-Abs(x));
  const Vec s = e / (e + 2);
  const Vec series =
      Polynomial(s * s, 2.0f, 2.0f / 3, 2.0f / 5, 2.0f / 7, 2.0f / 9, 2.0f / 11, 2.0f / 13);
  return MulAdd(s, series, AtLeast(x, Vec{}));
}

VIVACE_INLINE Vec Gelu(Vec x) {
  // The normal distribution's tail beyond `a` is 2^t. At 14, t is -127, where the scale is zero.
  const Vec a = AtMost(Abs(x), Splat(14));
  const Vec t = Polynomial(a, -1.0f, -1.1511331f, -0.4589737f, -0.053152442f, 0.0079199625f,
                           -7.221621e-4f, 2.7899172e-5f);
  const Vec biased = t + kExponentBias;
  const Vec positive_part = MulAdd(x, Splat(0.5f), Abs(x) * 0.5f);
  return MulAdd(-a * FromBits(ToBits(biased) << 23), NearExp2(t - (biased - kExponentBias)),
                positive_part);
}

VIVACE_INLINE Vec GeluTanh(Vec x) {
  constexpr float kFactor = 1.59576912f;  // 2 sqrt(2 / pi)
  return x * Sigmoid(x * Polynomial(x * x, kFactor, kFactor * 0.044715f));
}

VIVACE_INLINE Vec Mish(Vec x) {
  // tanh(log(1 + e)) = n / (n + 2), which has long since rounded to 1 at x = 20.
  const Vec e = BoundedExp(AtMost(x, Splat(20)));
  const Vec n = e * (e + 2);
  return x * (n / (n + 2));
}

VIVACE_SIMD_END
