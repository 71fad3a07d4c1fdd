#pragma once

// The functions of <cmath>, for each lane, to within 4e-7 of their values.

#include <cmath>

#include "kernels/simd/math.h"
#include "kernels/simd/shuffle.h"

VIVACE_SIMD_BEGIN

using Integers = int32_t __attribute__((vector_size(4 * kLanes)));
using Wide = double __attribute__((vector_size(8 * kLanes)));

inline constexpr float kHalfPi = 1.57079633f;
inline constexpr float kLogOfTwo = 0.69314718f;

VIVACE_INLINE Vec CopySign(Vec size, Vec sign) {
  return FromBits((ToBits(size) & 0x7fffffff) | (ToBits(sign) & 0x80000000));
}

// `y`, with `compute(lane)` in each lane where `rare` is 1 rather than 0.
template <typename Compute>
VIVACE_INLINE Vec Patched(Vec y, Vec rare, const Compute& compute) {
  if (__builtin_expect(Fold(rare, Plus())[0] == 0, true)) return y;
  float values[kLanes];
  Store(y, values);
  for (int i = 0; i < kLanes; ++i) {
    if (rare[i] != 0) values[i] = static_cast<float>(compute(i));
  }
  return Load(values);
}

// Ties go to even.
VIVACE_INLINE Vec Round(Vec x) {
  return Abs(x) < 0x1p23f ? CopySign(Abs(x) + 0x1p23f - 0x1p23f, x) : x;
}
VIVACE_INLINE Vec Floor(Vec x) { return Round(x) > x ? Round(x) - 1 : Round(x); }
VIVACE_INLINE Vec Ceil(Vec x) { return -Floor(-x); }

// A positive x is mantissa * 2^exponent, with the mantissa between the square roots of 1/2 and 2.
struct LogParts {
  Vec mantissa;
  Vec exponent;
};

VIVACE_INLINE LogParts SplitForLog(Vec x) {
  constexpr uint32_t kRootOfHalf = 0x3f3504f3;
  const auto subnormal = x < std::numeric_limits<float>::min();
  const Bits offset = ToBits(subnormal ? x * 0x1p23f : x) - kRootOfHalf;
  return {FromBits((offset & 0x7fffff) + kRootOfHalf),
          __builtin_convertvector(reinterpret_cast<Integers>(offset) >> 23, Vec) -
              (subnormal ? Splat(23) : Vec{})};
}

VIVACE_INLINE Vec Log(Vec x) {
  const auto [m, n] = SplitForLog(x);
  // log(m) = 2 atanh((m - 1) / (m + 1)).
  const Vec s = (m - 1) / (m + 1);
  const Vec series = s * Polynomial(s * s, 2.0f, 2.0f / 3, 2.0f / 5, 2.0f / 7, 2.0f / 9);
  const Vec result = x < kInfinity ? MulAdd(n, Splat(kLogOfTwo), series) : x;
  return x > 0 ? result : x == 0 ? Splat(-kInfinity) : Splat(__builtin_nanf(""));
}

// The second term puts back what the sum rounded away.
VIVACE_INLINE Vec Log1p(Vec x) {
  const Vec sum = x + 1;
  const Vec lost = (x - (sum - 1)) / sum;
  return CopySign(Log(sum) + (Abs(lost) < 1 ? lost : Vec{}), x);
}

VIVACE_INLINE Vec WholeExpm1(Vec x) { return x > 20 ? Exp(x) : Expm1(x); }

// exp(x) / 2, which is finite a little beyond where exp(x) is.
VIVACE_INLINE Vec HalfExp(Vec x) {
  const ExpParts quarter = SplitExp<2>(AtMost(x, Splat(89.7f)));
  return quarter.scale * MulAdd(quarter.excess, Splat(2), Splat(2));
}
VIVACE_INLINE Vec Sinh(Vec x) {
  const Vec e = Expm1(AtMost(Abs(x), Splat(20)));
  return CopySign(Abs(x) > 20 ? HalfExp(Abs(x)) : (e + e / (e + 1)) * 0.5f, x);
}
VIVACE_INLINE Vec Cosh(Vec x) {
  const Vec half = HalfExp(Abs(x));
  return half + 0.25f / half;
}

VIVACE_INLINE Vec Asinh(Vec x) {
  const Vec a = Abs(x);
  const Vec near = a + a * (a / (1 + Sqrt(MulAdd(a, a, Splat(1)))));
  return CopySign(Log1p(a > 1e9f ? a : near) + (a > 1e9f ? Splat(kLogOfTwo) : Vec{}), x);
}
VIVACE_INLINE Vec Acosh(Vec x) {
  const Vec t = x - 1;
  const Vec near = t + Sqrt(t) * Sqrt(t + 2);
  return Log1p(x > 1e9f ? x : near) + (x > 1e9f ? Splat(kLogOfTwo) : Vec{});
}
VIVACE_INLINE Vec Atanh(Vec x) { return CopySign(Log1p(2 * Abs(x) / (1 - Abs(x))) * 0.5f, x); }

// The angle of the point (x, y) in the first quadrant.
VIVACE_INLINE Vec Angle(Vec y, Vec x) {
  const Vec t = y > x ? x / y : y / x;
  const Vec z = t * t;
  const Vec tail = Polynomial(z, -0.33333167f, 0.19994137f, -0.14214209f, 0.1067894f, -0.075805776f,
                              0.04355353f, -0.016581178f, 0.002974589f);
  const Vec angle = MulAdd(t * z, tail, t);
  return y > x ? kHalfPi - angle : angle;
}
VIVACE_INLINE Vec Atan(Vec x) { return CopySign(Angle(Abs(x), Splat(1)), x); }
VIVACE_INLINE Vec Asin(Vec x) { return CopySign(Angle(Abs(x), Sqrt((1 - x) * (1 + x))), x); }
VIVACE_INLINE Vec Acos(Vec x) {
  const Vec angle = Angle(Sqrt((1 - x) * (1 + x)), Abs(x));
  return x < 0 ? 2 * kHalfPi - angle : angle;
}
VIVACE_INLINE Vec Atan2(Vec y, Vec x) {
  const Vec angle = Angle(Abs(y), Abs(x));
  const Vec turned = reinterpret_cast<Integers>(x) < 0 ? 2 * kHalfPi - angle : angle;
  return Patched(CopySign(turned, y), angle == angle ? Vec{} : Splat(1),
                 [&](int i) { return std::atan2(y[i], x[i]); });
}

// The sine and the cosine of what is left of x after a whole number of right angles.
struct Quadrant {
  VIVACE_INLINE explicit Quadrant(Vec x) : far(Abs(x) < 1e6f ? Vec{} : Splat(1)) {
    const Wide wide = __builtin_convertvector(x, Wide);
    const Wide n = wide * M_2_PI + 0x1.8p52 - 0x1.8p52;
    // Pi / 2 in two parts, the first so short that its product with n is exact.
    const Vec r =
        __builtin_convertvector(wide - n * 1.57079632673412561 - n * 6.07710050650619e-11, Vec);
    const Vec z = r * r;
    turns = ToBits(__builtin_convertvector(n, Vec) + 0x1.8p23f);
    sine = MulAdd(r * z, Polynomial(z, -0.16666655f, 0.008332167f, -1.9515658e-4f), r);
    cosine = Polynomial(z, 1.0f, -0.5f, 0.041666623f, -0.0013886743f, 2.4388368e-5f);
  }
  // The sine of x plus `more` right angles.
  VIVACE_INLINE Vec Sine(uint32_t more) const {
    const Bits n = turns + more;
    return FromBits(ToBits((n & 1) != 0 ? cosine : sine) ^ (n & 2) << 30);
  }

  Vec far;
  Bits turns;
  Vec sine;
  Vec cosine;
};

VIVACE_INLINE Vec Sin(Vec x) {
  const Quadrant q(x);
  return Patched(q.Sine(0), q.far, [&](int i) { return std::sin(x[i]); });
}
VIVACE_INLINE Vec Cos(Vec x) {
  const Quadrant q(x);
  return Patched(q.Sine(1), q.far, [&](int i) { return std::cos(x[i]); });
}
VIVACE_INLINE Vec Tan(Vec x) {
  const Quadrant q(x);
  return Patched(q.Sine(0) / q.Sine(1), q.far, [&](int i) { return std::tan(x[i]); });
}

// For x up to 1.
VIVACE_INLINE Vec NearErf(Vec x) {
  return x * Polynomial(x * x, 1.1283791f, -0.37612626f, 0.112835854f, -0.026853813f, 0.0051883277f,
                        -8.0101937e-4f, 7.8538615e-5f);
}
// For x from 0.
VIVACE_INLINE Vec FarErfc(Vec x) {
  x = AtMost(x, Splat(10));
  const Vec t = 2 / (x + 2);
  const Vec ratio = Polynomial(t, 0.2820652f, 0.28284222f, 0.23877624f, 0.2248929f, -0.09634733f,
                               0.41744918f, -0.6652592f, 0.42524818f, -0.121649094f, 0.011981679f);
  // The square of the upper half of the bits is exact.
  const Vec high = FromBits(ToBits(x) & 0xfffff000);
  const Vec rest = (high - x) * (high + x);
  const Vec most = t * ratio * BoundedExp(-high * high);
  return MulAdd(most * rest, Polynomial(rest, 1.0f, 0.5f, 1.0f / 6, 1.0f / 24), most);
}
VIVACE_INLINE Vec Erf(Vec x) { return Abs(x) < 1 ? NearErf(x) : CopySign(1 - FarErfc(Abs(x)), x); }
VIVACE_INLINE Vec Erfc(Vec x) {
  const Vec far = FarErfc(Abs(x));
  return Abs(x) < 0.5f ? 1 - NearErf(x) : x < 0 ? 2 - far : far;
}

// The logarithm and its product with y are taken in double precision.
VIVACE_INLINE Vec Pow(Vec x, Vec y) {
  const auto [mantissa, exponent] = SplitForLog(x);
  const Wide m = __builtin_convertvector(mantissa, Wide);
  const Wide s = (m - 1) / (m + 1);
  const Wide z = s * s;
  const Wide series =
      s * (1 + z * (1.0 / 3 + z * (1.0 / 5 + z * (1.0 / 7 + z * (1.0 / 9 + z * (1.0 / 11))))));
  const Wide t = (__builtin_convertvector(exponent, Wide) + series * (2 * M_LOG2E)) *
                 __builtin_convertvector(y, Wide);
  const Vec n = Round(Clamp(__builtin_convertvector(t, Vec), -200, 200));
  const Vec r = Clamp(__builtin_convertvector(t - __builtin_convertvector(n, Wide), Vec), -1, 1);
  const Vec half = Round(n * 0.5f);
  const auto two_to = [](Vec k) VIVACE_LAMBDA { return FromBits(ToBits(k + kExponentBias) << 23); };
  const Vec power = ToBits(x) == 0 ? Vec{} : NearExp2(r) * two_to(half) * two_to(n - half);
  const Vec base = ToBits(x) == 0 ? y : x;  // Zero to a positive power is common.
  const Vec rare = base > 0 ? (base + Abs(y) < kInfinity ? Vec{} : Splat(1)) : Splat(1);
  return Patched(power, rare, [&](int i) { return std::pow(x[i], y[i]); });
}

VIVACE_INLINE Vec Lgamma(Vec x) {
  return Patched(x, Splat(1), [&](int i) {
    int sign = 0;
    return lgamma_r(x[i], &sign);  // std::lgamma writes the sign to a global.
  });
}

VIVACE_SIMD_END
