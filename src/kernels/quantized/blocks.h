#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/split.h"

namespace vivace {

// A block has rows enough to pay for reading the weights, and columns enough for copying the rows.
struct LeastBlock {
  int64_t rows;
  int64_t columns;
};

// A multiple of the usual heights of an integer product's tile.
inline constexpr int64_t kTileRows = 6;

// Shares out a product whose rows are copied before they are multiplied. Calls
// `run(rows, columns, worker)` for blocks whose columns start at multiples of `column_step`.
template <typename Run>
void ForEachBlock(int64_t rows, int64_t columns, int64_t column_step, LeastBlock least, double work,
                  int threads, const Run& run) {
  threads = ThreadsWorthUsing(work, threads);
  if (threads == 1) return run(Interval{0, rows}, Interval{0, columns}, 0);
  const int64_t tasks = TasksFor(work, threads);
  const Cut down(rows, std::min(rows / least.rows / threads * threads, tasks), kTileRows);
  const int64_t most =
      std::max(DivideRoundingUp<int64_t>(threads, down.parts()), columns / least.columns);
  const Cut across(columns, std::min(tasks / down.parts(), most), column_step);
  ParallelFor(threads, down.parts() * across.parts(), [&](int64_t task, int worker) {
    run(down[task / across.parts()], across[task % across.parts()], worker);
  });
}

}  // namespace vivace
