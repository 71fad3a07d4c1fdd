#pragma once

#include <bit>
#include <cstdint>

#include "vivace/dtype.h"

namespace vivace {

// Conversions between float and the 16-bit floats. Narrowing rounds to nearest, ties to even.

inline float ToFloat(BFloat16 x) { return std::bit_cast<float>(uint32_t{x.bits} << 16); }

inline BFloat16 ToBFloat16(float x) {
  const auto bits = std::bit_cast<uint32_t>(x);
  if (x != x) return {static_cast<uint16_t>((bits >> 16) | 0x40)};
  return {static_cast<uint16_t>((bits + 0x7fff + ((bits >> 16) & 1)) >> 16)};
}

inline float ToFloat(Float16 x) {
  const uint32_t sign = static_cast<uint32_t>(x.bits & 0x8000) << 16;
  const uint32_t rest = x.bits & 0x7fff;
  uint32_t magnitude = (rest << 13) + (112U << 23);  // The exponent's bias goes from 15 to 127.
  if (rest >= 0x7c00) magnitude |= 0x7f800000;
  if (rest < 0x0400) magnitude = std::bit_cast<uint32_t>(static_cast<float>(rest) * 0x1p-24F);
  return std::bit_cast<float>(sign | magnitude);
}

inline Float16 ToFloat16(float x) {
  const auto bits = std::bit_cast<uint32_t>(x);
  const uint32_t rest = bits & 0x7fffffff;
  uint32_t magnitude = 0;
  if (rest >= 0x47800000) {  // 65536 and above.
    magnitude = rest > 0x7f800000 ? 0x7e00 : 0x7c00;
  } else if (rest < 0x38800000) {  // Subnormal: beside 0.5, a float's last place is 2^-24.
    magnitude = std::bit_cast<uint32_t>(std::bit_cast<float>(rest) + 0.5F) - 0x3f000000;
  } else {
    magnitude = (rest - (112U << 23) + 0xfff + ((rest >> 13) & 1)) >> 13;
  }
  return {static_cast<uint16_t>(((bits >> 16) & 0x8000) | magnitude)};
}

}  // namespace vivace
