#pragma once

#include "graph/graph.h"

namespace vivace {

// A tensor given by some of its elements, as in TensorFlow.
struct Sparse {
  Value indices;  // int64, (count, rank).
  Value values;   // (count).
  Value shape;    // int64, (rank).
};

// `shape` may have one -1. The values are not needed, and may be null.
Sparse ReshapeSparse(const Sparse& x, Value shape);

// With its elements in row-major order.
Sparse ReorderSparse(const Sparse& x);

struct FilledRows {
  Sparse filled;    // In order of rows.
  Value was_empty;  // A bool for each row.
  Value places;     // int64: where each of the given elements has gone.
};
// Gives each row that has no element the scalar `fill`, in its first column.
FilledRows FillEmptyRows(const Sparse& x, Value fill);

}  // namespace vivace
