#pragma once

// What each BinaryFn means for two numbers. Reductions and scatters share these.

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "base/fail.h"

namespace vivace::arithmetic {

// Integers are added and multiplied without a sign, where overflow wraps.
template <typename T>
auto Wrapping(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<T>>(x);
  } else {
    return x;
  }
}

template <typename T>
T Add(T a, T b) {
  return static_cast<T>(Wrapping(a) + Wrapping(b));
}
template <typename T>
T Sub(T a, T b) {
  return static_cast<T>(Wrapping(a) - Wrapping(b));
}
template <typename T>
T Mul(T a, T b) {
  return static_cast<T>(Wrapping(a) * Wrapping(b));
}
template <typename T>
T Min(T a, T b) {
  return a < b || a != a ? a : b;
}
template <typename T>
T Max(T a, T b) {
  return a > b || a != a ? a : b;
}

template <typename T>
T Div(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0) Fail<InputError>("the integer {} is divided by zero", a);
    if (b == -1) return Sub<T>(0, a);  // The hardware traps on the lowest integer over -1.
  }
  return a / b;
}

template <typename T>
T Mod(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return Sub(a, Mul(Div(a, b), b));
  } else {
    return std::fmod(a, b);
  }
}

template <typename T>
T FloorMod(T a, T b) {
  const T rest = Mod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <typename T>
T FloorDiv(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return Div(a, b) - (Mod(a, b) != 0 && (a < 0) != (b < 0) ? 1 : 0);
  } else {
    return std::floor(a / b);
  }
}

template <typename T>
T Pow(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b < 0) Fail<InputError>("the integer {} is raised to the negative power {}", a, b);
    T power = 1;
    for (; b > 0; b /= 2, a = Mul(a, a)) power = b % 2 != 0 ? Mul(power, a) : power;
    return power;
  } else {
    return std::pow(a, b);
  }
}

}  // namespace vivace::arithmetic
