#include "text/hash.h"

#include <farmhash.h>

#include <bit>

#include "base/memory.h"

namespace vivace {
namespace {

constexpr uint64_t kMurmurFactor = 0xc6a4a7935bd1e995;

uint64_t Fold(uint64_t x) { return x ^ (x >> 47); }
uint64_t MurmurStep(uint64_t state, uint64_t word) {
  return (state ^ (Fold(word * kMurmurFactor) * kMurmurFactor)) * kMurmurFactor;
}
uint64_t MurmurFinish(uint64_t state) { return Fold(Fold(state) * kMurmurFactor); }

// Up to eight bytes as a little-endian number.
uint64_t FirstWord(std::string_view bytes) {
  uint64_t word = 0;
  CopyBytes(bytes.data(), bytes.size() < 8 ? bytes.size() : 8, &word);
  return word;
}

struct SipState {
  uint64_t a, b, c, d;

  void Rounds(int count) {
    for (; count > 0; --count) {
      a += b;
      c += d;
      b = std::rotl(b, 13) ^ a;
      d = std::rotl(d, 16) ^ c;
      a = std::rotl(a, 32) + d;
      c += b;
      b = std::rotl(b, 17) ^ c;
      d = std::rotl(d, 21) ^ a;
      c = std::rotl(c, 32);
    }
  }

  void Absorb(uint64_t word) {
    d ^= word;
    Rounds(2);
    a ^= word;
  }
};

}  // namespace

uint64_t Fingerprint64(std::string_view bytes) {
  return util::Fingerprint64(bytes.data(), bytes.size());
}

uint64_t FingerprintCat64(uint64_t first, uint64_t second) {
  return MurmurFinish(MurmurStep(first ^ kMurmurFactor, second));
}

uint64_t SipHash(const SipKey& key, std::string_view bytes) {
  SipState state = {key[0] ^ 0x736f6d6570736575, key[1] ^ 0x646f72616e646f6d,
                    key[0] ^ 0x6c7967656e657261, key[1] ^ 0x7465646279746573};
  const uint64_t size = bytes.size();
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) state.Absorb(FirstWord(bytes));
  state.Absorb(FirstWord(bytes) | (size << 56));
  state.c ^= 0xff;
  state.Rounds(4);
  return state.a ^ state.b ^ state.c ^ state.d;
}

uint64_t LegacyHash64(std::string_view bytes) {
  uint64_t state = 0xdecafcaffe ^ (bytes.size() * kMurmurFactor);
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) state = MurmurStep(state, FirstWord(bytes));
  if (!bytes.empty()) state = (state ^ FirstWord(bytes)) * kMurmurFactor;
  return MurmurFinish(state);
}

}  // namespace vivace
