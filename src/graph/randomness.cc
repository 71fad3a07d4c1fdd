#include "graph/randomness.h"

#include <algorithm>

#include "base/fork.h"

namespace vivace {

void Randomness::Start(uint64_t key, uint64_t call) {
  key_ = key;
  call_ = call;
  std::ranges::fill(runs_, 0);
}

Philox Randomness::Next(uint32_t op) {
  if (op >= runs_.size()) runs_.resize(size_t{op} + 1);
  return Philox{key_, call_, Philox::Join(runs_[op]++, op)}.Derived();
}

void RandomSource::StartCall(Randomness& randomness) {
  constinit static std::atomic<uint64_t> unseeded_calls = 0;
  if (seed_) return randomness.Start(*seed_, calls_++);
  randomness.Start(ProcessEntropy(), unseeded_calls++);
}

}  // namespace vivace
