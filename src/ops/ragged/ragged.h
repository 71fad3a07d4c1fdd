#pragma once

#include "ops/ragged/rows.h"

namespace vivace {

// Ops on row splits, which are integer vectors. Results that are positions are int64.

Value RowLengths(Value splits);
Value LongestRow(Value splits);  // 0 if there are no rows.
Value SplitsOfLengths(Value lengths);

// The row of each of `count` values. Splits that do not rise from 0 to it are an InputError.
Value RowIds(Value splits, Value count);

// 0 as often as counts[0] says, then 1, and so on. A negative count is 0.
Value RepeatedPositions(Value counts);

// Row i is starts[i], starts[i] + 1, and so on, lengths[i] of them.
RaggedRows Runs(Value starts, Value lengths);

// Row i is starts[i], then the value before plus steps[i], as rounded: so floats drift.
Value RunningSums(Value starts, Value steps, Value splits);

// The rows of `values`, which may have further axes, cut or padded to a tensor of shape
// (rows, width, ...). `rows` and `width` are integer scalars. `fill` is a scalar, or has the shape
// of the last axes of `values`. Splits that fall, or do not fit the values, are an InputError.
Value PadRows(Value values, Value splits, Value rows, Value width, Value fill);

}  // namespace vivace
