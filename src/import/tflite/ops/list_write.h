#pragma once

#include "import/tflite/operation.h"

namespace vivace::tflite {

// The converter writes `list[i] = row` as concat(list[:i], [row], list[i + 1:]), which would copy
// the list twice on each turn of a loop. If a concatenation along axis 0 is such a write, this is
// the SetRow that it stands for. Otherwise it is null.
Value AsListWrite(const Operation& concatenation);

// A list of one row is written as a reshape of the row. If `next`, a loop's new value for `list`,
// is that, this is the SetRow that it stands for. Otherwise it is `next`.
Value AsOnlyRowWrite(Value list, Value next);

}  // namespace vivace::tflite
