#pragma once

// What the 8-bit kernels share. They take int8 and uint8 alike as bytes, add products up exactly in
// 32 bits, and scale the sums in float.

#include <cstdint>

#include "kernels/dispatch.h"
#include "kernels/isa.h"

namespace vivace {

// A byte stands for its value less `zero`, which is in the range of its type.
struct ByteCoding {
  bool is_signed = false;
  int zero = 0;

  // Flipping these bits makes a byte unsigned, and moves its zero to unsigned_zero().
  uint8_t flip() const { return is_signed ? 0x80 : 0; }
  int unsigned_zero() const { return zero + flip(); }
};

// A result is rounded, with ties to even, and held between two values in the range of its type.
struct ByteRange {
  bool is_signed = false;
  int low = 0;
  int high = 255;

  static ByteRange Full(bool is_signed) {
    return is_signed ? ByteRange{true, -128, 127} : ByteRange{};
  }
  uint8_t flip() const { return is_signed ? 0x80 : 0; }
};

// The widest target's 8-bit loops need its dot products. Without them, the next target's serve.
template <typename Loops>
const Loops& ByteLoopsFor(Isa isa) {
  if (isa == Isa::kAvx512 && !HasByteDotProducts()) isa = Isa::kAvx2;
  if (isa == Isa::kNeon && !HasByteDotProducts()) isa = Isa::kBaseline;
  return LoopsFor<Loops>(isa);
}

}  // namespace vivace
