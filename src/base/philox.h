#pragma once

#include <array>
#include <cstdint>

namespace vivace {

// The Philox-4x32-10 generator of Salmon et al. (2011), which TensorFlow uses. Each block of bits
// is a function of a key and a 128-bit counter, so any part of a stream can be reached at once.
struct Philox {
  using Block = std::array<uint32_t, 4>;

  uint64_t key = 0;
  uint64_t low = 0;
  uint64_t high = 0;

  Philox Skipped(uint64_t blocks) const {
    return {key, low + blocks, high + (low + blocks < low ? 1 : 0)};
  }

  Block Next() {
    Block x = {Low(low), High(low), Low(high), High(high)};
    uint32_t first_key = Low(key);
    uint32_t second_key = High(key);
    for (int round = 0; round < 10; ++round) {
      const uint64_t a = uint64_t{0xD2511F53} * x[0];
      const uint64_t b = uint64_t{0xCD9E8D57} * x[2];
      x = {High(b) ^ x[1] ^ first_key, Low(b), High(a) ^ x[3] ^ second_key, Low(a)};
      first_key += 0x9E3779B9;
      second_key += 0xBB67AE85;
    }
    *this = Skipped(1);
    return x;
  }

  // A stream that has nothing in common with this one, or with that of its next block.
  Philox Derived() const {
    const Block bits = Philox(*this).Next();
    return {Join(bits[0], bits[1]), 0, Join(bits[2], bits[3])};
  }

  static uint32_t Low(uint64_t x) { return static_cast<uint32_t>(x); }
  static uint32_t High(uint64_t x) { return static_cast<uint32_t>(x >> 32); }
  static uint64_t Join(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }
};

}  // namespace vivace
