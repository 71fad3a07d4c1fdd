#pragma once

#include "ops/ragged/rows.h"

namespace vivace {

// Ops that cut each string of a vector into a row of pieces. `separator` and `delimiters` hold one
// string each.

// As Python's str.split, and TensorFlow's StringSplitV2. An empty separator stands for runs of
// ASCII white space. A negative `most_cuts` sets no limit.
RaggedRows StringSplit(Value x, Value separator, int64_t most_cuts = -1);

// At each byte that is among `delimiters`, or into single bytes if there are none: TensorFlow's
// first StringSplit. An empty string has no pieces.
RaggedRows StringSplitAtAny(Value x, Value delimiters, bool skip_empty = true);

// Where the values of ragged rows stand in the smallest matrix that holds them: with the values,
// the parts of a sparse tensor.
struct SparsePlaces {
  Value indices;      // int64, (values, 2).
  Value dense_shape;  // int64, (2).
};
SparsePlaces PlacesOf(const RaggedRows& rows);

}  // namespace vivace
