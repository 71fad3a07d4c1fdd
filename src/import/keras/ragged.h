#pragma once

#include "import/keras/object.h"
#include "ops/math/reduce.h"

namespace vivace::keras {

// A batch of sequences, padded at their ends with zeros to the length of the longest.
struct Padded {
  Value values;  // (batch, steps, ...)
  Value mask;    // (batch, steps): where the values are real.
};

// `splits` are the row splits of flat `values`.
Padded PadRows(Value values, Value splits);

// Reduces each row of a ragged tensor with one ragged axis. As in TensorFlow, the maximum of an
// empty row is the lowest finite number.
Value ReduceRows(ReduceFn fn, const KerasTensor& ragged, bool keep_axis);

// The flat values again.
Value UnpadRows(const Padded& padded);

}  // namespace vivace::keras
