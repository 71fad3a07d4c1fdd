#include "ops/ragged_rows.h"

#include <algorithm>

namespace vivace {

Dim RowSplitsLength(const Inference& shapes, int first) {
  shapes.Expect(first, {Dim()}, "the values");
  const Dim length = shapes.Expect(first + 1, {Dim()}, "the row splits")[0];
  if (length == 0) Fail<InputError>("the row splits are empty, but must start with 0");
  return length;
}

std::span<const int64_t> CheckedRowSplits(const Frame& frame, int first) {
  const auto splits = frame.input(first + 1).values<const int64_t>();
  const int64_t count = frame.input(first).size();
  if (splits.front() != 0 || splits.back() != count ||
      !std::is_sorted(splits.begin(), splits.end())) {
    Fail<InputError>("the row splits must rise from 0 to {}, the number of values", count);
  }
  return splits;
}

}  // namespace vivace
