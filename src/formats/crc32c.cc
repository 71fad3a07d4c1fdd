#include "formats/crc32c.h"

#include <array>
#include <cstring>

namespace vivace {
namespace {

// Polynomials are held with the lowest power in the highest bit.
constexpr uint32_t TimesX(uint32_t a) { return (a >> 1) ^ ((a & 1) != 0 ? 0x82f63b78 : 0); }

constexpr std::array<uint32_t, 256> kTable = [] {
  std::array<uint32_t, 256> table = {};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; ++bit) table[byte] = TimesX(table[byte]);
  }
  return table;
}();

#if defined(__x86_64__) || defined(__ARM_FEATURE_CRC32)

constexpr uint32_t Multiply(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (uint32_t bit = 1U << 31; bit != 0; bit >>= 1, b = TimesX(b)) {
    if ((a & bit) != 0) product ^= b;
  }
  return product;
}

// The instruction has a latency of three cycles, so three lanes of this many bytes run at once.
constexpr int kLaneBits = 15;
constexpr size_t kLane = size_t{1} << kLaneBits;
constexpr uint32_t kPastLane = [] {  // x to the power of the number of bits in a lane.
  uint32_t power = TimesX(1U << 31);
  for (int i = 0; i < kLaneBits + 3; ++i) power = Multiply(power, power);
  return power;
}();

uint32_t Step(uint32_t state, const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
#ifdef __x86_64__
  uint64_t wide = state;
  asm("crc32q %1, %0" : "+r"(wide) : "rm"(word));
  return static_cast<uint32_t>(wide);
#else
  asm("crc32cx %w0, %w0, %x1" : "+r"(state) : "r"(word));
  return state;
#endif
}

// Takes the whole words off the front of `bytes`, if the CPU has an instruction for it.
uint32_t TakeWords(uint32_t state, std::string_view& bytes) {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("sse4.2")) return state;
#endif
  for (; bytes.size() >= 3 * kLane; bytes.remove_prefix(3 * kLane)) {
    uint32_t second = 0;
    uint32_t third = 0;
    for (const char* word = bytes.data(); word < bytes.data() + kLane; word += 8) {
      state = Step(state, word);
      second = Step(second, word + kLane);
      third = Step(third, word + 2 * kLane);
    }
    state = Multiply(Multiply(state, kPastLane) ^ second, kPastLane) ^ third;
  }
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) state = Step(state, bytes.data());
  return state;
}

#else

uint32_t TakeWords(uint32_t state, std::string_view& /*bytes*/) { return state; }

#endif

}  // namespace

uint32_t Crc32c(std::string_view bytes, uint32_t before) {
  uint32_t state = TakeWords(~before, bytes);
  for (const char byte : bytes) state = (state >> 8) ^ kTable[static_cast<uint8_t>(state ^ byte)];
  return ~state;
}

}  // namespace vivace
