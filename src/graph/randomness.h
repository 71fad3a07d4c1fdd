#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/philox.h"

namespace vivace {

// The streams that the random ops of one call draw from. Each depends on the call, the op, and how
// often that has run in the call: not on the order of ops, so passes change no number.
class Randomness {
 public:
  void Start(uint64_t key, uint64_t call);
  Philox Next(uint32_t op);

 private:
  uint64_t key_ = 0;
  uint64_t call_ = 0;
  std::vector<uint32_t> runs_;  // By op.
};

// Numbers the calls of one model. Thread-safe.
class RandomSource {
 public:
  // With no seed, each model and each forked child draws afresh.
  explicit RandomSource(std::optional<uint64_t> seed) : seed_(seed) {}

  void StartCall(Randomness& randomness);

 private:
  std::optional<uint64_t> seed_;
  std::atomic<uint64_t> calls_ = 0;
};

}  // namespace vivace
