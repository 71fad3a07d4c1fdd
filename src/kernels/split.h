#pragma once

#include <algorithm>
#include <cstdint>

#include "base/memory.h"
#include "base/thread_pool.h"

namespace vivace {

// Work is estimated in the multiply-adds that a matrix product would do in the same time. This is
// some 50 microseconds, below which handing work to another thread gains little.
inline constexpr double kWorkWorthThreads = 2.5e6;

// What one element costs a loop that streams through memory.
inline constexpr int64_t kWorkPerElement = 16;

inline int ThreadsWorthUsing(double work, int threads) {
  return work < kWorkWorthThreads ? 1 : threads;
}

// Calls `run(first, count)` for ranges that cover `items` independent items of `elements_each`
// elements. What is computed for an item must not depend on the range that holds it.
template <typename Run>
void SplitAmongThreads(int64_t items, int64_t elements_each, int threads, const Run& run) {
  const int64_t elements = items * elements_each;
  if (threads <= 1 || elements < static_cast<int64_t>(kWorkWorthThreads) / kWorkPerElement) {
    if (elements > 0) run(int64_t{0}, items);
    return;
  }
  constexpr int64_t kTaskElements = 1 << 15;
  const int64_t step = DivideRoundingUp(kTaskElements, elements_each);
  ParallelFor(threads, DivideRoundingUp(items, step),
              [&](int64_t task, int) { run(task * step, std::min(step, items - task * step)); });
}

}  // namespace vivace
