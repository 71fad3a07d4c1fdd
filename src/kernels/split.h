#pragma once

// How kernels cut their work into tasks.

#include <algorithm>
#include <cstdint>

#include "base/memory.h"
#include "base/thread_pool.h"
#include "kernels/conv/geometry.h"
#include "kernels/sharing.h"

namespace vivace {

// What one element costs a loop that streams through memory, and what a vector instruction costs.
inline constexpr int64_t kWorkPerElement = 16;
inline constexpr int64_t kWorkPerInstruction = 5;

// Tasks enough that threads finish together even if one has a slower core, but none so short that
// moving its data to another core would cost more than it saves.
inline int64_t TasksFor(double work, int threads) {
  constexpr double kMostEach = 8;
  return threads *
         static_cast<int64_t>(std::clamp(work / threads / (2 * kLeastShare), 1.0, kMostEach));
}

// How many streamed elements one output of a depthwise convolution or a pool is worth.
inline int64_t WindowWeight(int64_t taps) { return 2 + std::min<int64_t>(taps / 8, 1 << 10); }

// The size of equal parts of `total`, in multiples of `step`, that are about `limit` at most.
inline int64_t EvenPart(int64_t total, int64_t limit, int64_t step) {
  const int64_t parts = DivideRoundingUp(total, std::max(limit / step, int64_t{1}) * step);
  return parts <= 1 ? std::max<int64_t>(total, 1) : RoundUp(DivideRoundingUp(total, parts), step);
}

// Items in nearly equal parts, which start at multiples of `step`. No part is shorter than a step
// unless the whole is, so there may be fewer parts than asked for.
class Cut {
 public:
  Cut(int64_t items, int64_t parts, int64_t step)
      : items_(items),
        step_(step),
        parts_(std::max<int64_t>(std::min(parts, items / step), 1)),
        short_(items / step / parts_),
        long_parts_(items / step % parts_) {}

  int64_t parts() const { return parts_; }
  int64_t longest() const { return (short_ + (long_parts_ > 0 ? 1 : 0)) * step_ + items_ % step_; }
  Interval operator[](int64_t i) const { return {Start(i), Start(i + 1)}; }

 private:
  int64_t Start(int64_t i) const {
    return i == parts_ ? items_ : (i * short_ + i * long_parts_ / parts_) * step_;
  }

  int64_t items_;
  int64_t step_;
  int64_t parts_;
  int64_t short_;
  int64_t long_parts_;
};

// Calls `run(part, worker)` for intervals that cover `items`, and start at multiples of `step`.
template <typename Run>
void ForEachShare(int64_t items, int64_t step, double work, int threads, const Run& run) {
  threads = ThreadsWorthUsing(work, threads);
  if (threads == 1) return run(Interval{0, items}, 0);
  const Cut cut(items, TasksFor(work, threads), step);
  ParallelFor(threads, cut.parts(), [&](int64_t task, int worker) { run(cut[task], worker); });
}

// Calls `run(first, count)` for pieces that cover `items` items of `elements_each` elements, on as
// many threads as pay. A piece is small enough that a second pass finds it in cache.
template <typename Run>
void ForEachPiece(int64_t items, int64_t elements_each, int threads, const Run& run) {
  constexpr int64_t kPieceElements = 16 << 10;
  const int64_t elements = items * elements_each;
  if (elements == 0) return;
  if (elements <= kPieceElements) return run(int64_t{0}, items);
  threads = ThreadsWorthUsing(static_cast<double>(elements) * kWorkPerElement, threads);
  const Cut cut(items, RoundUp<int64_t>(DivideRoundingUp(elements, kPieceElements), threads),
                elements_each == 1 ? kAlignment : 1);
  ParallelFor(threads, cut.parts(),
              [&](int64_t task, int) { run(cut[task].first, cut[task].size()); });
}

}  // namespace vivace
