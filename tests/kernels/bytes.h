#pragma once

#include "kernels/harness.h"
#include "kernels/quantized/bytes.h"

namespace vivace {

using GuardedBytes = Guarded<uint8_t>;

inline int Decoded(uint8_t byte, ByteCoding coding) {
  return (coding.is_signed ? static_cast<int8_t>(byte) : int{byte}) - coding.zero;
}

// Whether each byte is a nearest integer in the range, but for the precision of a float.
inline testing::AssertionResult Rounded(const GuardedBytes& actual, const Doubles& exact,
                                        ByteRange range) {
  if (actual.size() != std::ssize(exact)) return testing::AssertionFailure() << "sizes differ";
  for (int64_t i = 0; i < actual.size(); ++i) {
    const int got = Decoded(actual[i], {range.is_signed});
    if (std::abs(got - std::clamp<double>(exact[i], range.low, range.high)) > 0.5001) {
      return testing::AssertionFailure()
             << "element " << i << " is " << got << ", not " << exact[i];
    }
  }
  return testing::AssertionSuccess();
}

class ByteKernelTest : public KernelTest {
 protected:
  GuardedBytes RandomBytes(int64_t size) {
    GuardedBytes bytes(size);
    for (uint8_t& byte : bytes) byte = RandomBelow(256);
    return bytes;
  }
  // The middle and the ends of the range are likely zero points.
  ByteCoding RandomCoding() {
    const bool is_signed = RandomBelow(2) == 0;
    const int zeros[] = {0, 128, 255, RandomBelow(256), RandomBelow(256)};
    return {is_signed, zeros[RandomBelow(5)] - (is_signed ? 128 : 0)};
  }
  ByteRange RandomRange() {
    ByteRange range = ByteRange::Full(RandomBelow(2) == 0);
    if (RandomBelow(2) == 0) range.low += RandomBelow(60);
    if (RandomBelow(2) == 0) range.high -= RandomBelow(60);
    return range;
  }
};

}  // namespace vivace
