#pragma once

#include <algorithm>
#include <cstdint>

#include "ops/common.h"
#include "ops/strided.h"

namespace vivace {

// A dense part of the result of an op that broadcasts two operands. Places count elements.
struct BroadcastBlock {
  struct Operand {
    int64_t start;
    int64_t row_stride;
    int64_t column_stride;  // 1 or 0.
  };

  Operand a;
  Operand b;
  int64_t start;
  int64_t rows;
  int64_t columns;
};

// Covers the output of a frame with blocks that are as large as its first two inputs allow.
template <typename Visit>
void ForEachBroadcastBlock(const Frame& frame, const Visit& visit) {
  const TensorView& a = frame.input(0);
  const TensorView& b = frame.input(1);
  const TensorView& y = frame.output();
  if (y.size() == 0) return;
  const auto simple = [&](const TensorView& x) { return x.size() == y.size() || x.size() == 1; };
  if (simple(a) && simple(b)) {
    return visit(BroadcastBlock{{0, 0, a.size() == y.size() ? 1 : 0},
                                {0, 0, b.size() == y.size() ? 1 : 0},
                                0,
                                1,
                                y.size()});
  }
  // The columns are as many last axes as each operand either has in full or not at all.
  int first = y.rank() - 1;
  const auto width = [&](const TensorView& x, int axis) {
    return SizeBetween(x.shape(), std::max(axis - (y.rank() - x.rank()), 0), x.rank());
  };
  const auto whole = [&](const TensorView& x, int axis) {
    return width(x, axis) == width(y, axis) || width(x, axis) == 1;
  };
  while (first > 0 && whole(a, first - 1) && whole(b, first - 1)) --first;
  const int64_t columns = width(y, first);
  const int64_t a_step = width(a, first) == columns ? 1 : 0;
  const int64_t b_step = width(b, first) == columns ? 1 : 0;
  const auto rows = [&](const TensorView& x) {
    return BroadcastStrides(x.shape(), y.rank()).Sub(0, first);
  };
  int64_t start = 0;
  ForEachRun(y.shape().Sub(0, first), {rows(a), rows(b)}, [&](const Run& run) {
    visit(BroadcastBlock{{run.start[0], run.step[0], a_step},
                         {run.start[1], run.step[1], b_step},
                         start,
                         run.count,
                         columns});
    start += run.count * columns;
  });
}

}  // namespace vivace
