#pragma once

#include <algorithm>
#include <cstdint>

#include "base/thread_pool.h"

namespace vivace {

// How many threads should share work of so many vector instructions. Each gets a few microseconds'
// worth at least: the pool is still spinning from the layer before.
inline int SharesOf(double instructions, int threads) {
  constexpr double kLeastShare = 30e3;
  return static_cast<int>(std::clamp<double>(instructions / kLeastShare, 1, threads));
}

// Calls `run(first, end, share)` for equal shares of `items`, which start at multiples of `step`.
// With one share for each thread, a part of a picture stays in one core's cache from layer to
// layer.
template <typename Run>
void ForEachShare(int64_t items, int64_t step, int shares, const Run& run) {
  if (shares == 1) return run(int64_t{0}, items, 0);
  const auto start = [&](int64_t share) {
    return share == shares ? items
                           : std::min(items, (items * share / shares + step / 2) / step * step);
  };
  ParallelFor(shares, shares, [&](int64_t share, int) {
    if (start(share) < start(share + 1))
      run(start(share), start(share + 1), static_cast<int>(share));
  });
}

}  // namespace vivace
