#pragma once

#include <string>
#include <vector>

#include "ops/ragged/rows.h"

namespace vivace {

// Ops that put strings together.

// Element by element. The parts have one shape, or are scalars.
Value StringJoin(const Values& parts, std::string separator);

// Along these axes, the first of them changing fastest. With no axes the result is `x`.
Value ReduceJoin(Value x, const Shape& axes, std::string separator, bool keep_axes = false);

// Row i of the result joins, in order, the rows of `x` whose id is i. `ids` has the shape of the
// leading axes of `x`, and `count` is an integer scalar. An id out of range is an InputError.
Value SegmentJoin(Value x, Value ids, Value count, std::string separator);

struct NGramOptions {
  std::vector<int64_t> widths;
  std::string separator = " ";
  std::string left_pad;
  std::string right_pad;
  int64_t pad_width = 0;         // How many pads at each end: fewer than the width. -1 is the most.
  bool keep_short_rows = false;  // A row that has tokens but no n-gram gives one, of them all.
};
// For each row, its n-grams of the first width, then those of the second, and so on.
RaggedRows NGrams(const RaggedRows& tokens, NGramOptions options);

}  // namespace vivace
