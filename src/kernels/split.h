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

// How many streamed elements one output of a depthwise convolution or a pool is worth.
inline int64_t WindowWeight(int64_t taps) { return 2 + std::min<int64_t>(taps / 8, 1 << 10); }

// The size of equal parts of `total`, in multiples of `step`, that are about `limit` at most.
inline int64_t EvenPart(int64_t total, int64_t limit, int64_t step) {
  const int64_t parts = DivideRoundingUp(total, std::max(limit / step, int64_t{1}) * step);
  return parts <= 1 ? std::max<int64_t>(total, 1) : RoundUp(DivideRoundingUp(total, parts), step);
}

// Calls `run(first, count)` for pieces that cover `items` items of `elements_each` elements, on as
// many threads as pay. A piece is small enough that a second pass finds it in cache.
template <typename Run>
void ForEachPiece(int64_t items, int64_t elements_each, int threads, const Run& run) {
  constexpr int64_t kPieceElements = 16 << 10;
  const int64_t elements = items * elements_each;
  if (elements == 0) return;
  if (elements <= kPieceElements) return run(int64_t{0}, items);
  const int64_t step = DivideRoundingUp(kPieceElements, elements_each);
  ParallelFor(ThreadsWorthUsing(static_cast<double>(elements) * kWorkPerElement, threads),
              DivideRoundingUp(items, step),
              [&](int64_t task, int) { run(task * step, std::min(step, items - task * step)); });
}

}  // namespace vivace
