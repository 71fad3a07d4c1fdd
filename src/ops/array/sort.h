#pragma once

#include "graph/graph.h"

namespace vivace {

// Ops that order elements, or find equal ones.

struct Ranking {
  Value values;
  Value indices;  // int32.
};
// The `k` largest elements along the last axis, in falling order; or the smallest, in rising order.
// Equal ones keep their order, and NaN is above every number. `k` is an integer scalar.
Ranking TopK(Value x, Value k, bool largest = true);
// All the elements, in that order along any axis.
Ranking Sort(Value x, int axis, bool descending = false);

// For each of `values`, how many elements in its row of `sorted` are below it, or with `right` at
// or below it: int64. Both are matrices, with as many rows.
Value SearchSorted(Value sorted, Value values, bool right);

struct Distinct {
  Value values;   // In order of first appearance.
  Value indices;  // int64: for each element, its place in `values`.
  Value counts;   // int64: for each of `values`, how often it appears.
};
// The distinct rows of `x`, which are single elements if it is a vector. For any dtype.
Distinct Unique(Value x);

}  // namespace vivace
