#pragma once

#include <cstdint>
#include <span>

namespace vivace {

// Takes many rows through a small tree by trying each of its splits on all of them, which needs no
// gather. A row's place is the first leaf that it may still reach.
struct SweepLoops {
  static constexpr int kRows = 64;

  struct Split {
    uint32_t column;
    int32_t mask;
    int32_t threshold;   // The condition is `(key & mask) > threshold`.
    int32_t first_leaf;  // Of those below it.
    int32_t skipped;     // How many of them a row passes by if the condition holds.
  };
  // `splits` are in depth-first order, and `keys` has kRows for each column. Writes kRows leaves.
  void (*sweep)(std::span<const Split> splits, const int32_t* keys, int32_t* leaves);
};

}  // namespace vivace
