#pragma once

#include "graph/graph.h"

namespace vivace {

// The numbers from `start` up to, and not including, `limit`. The operands are scalars of one type.
Value Range(Value start, Value limit, Value step);
// 0, 1, ... below an integer scalar, in its dtype.
Value Iota(Value count);

// The count, if `x` is made by a range of integers from 0 in steps of 1. Else null.
Value CountOfIota(Value x);

// A new last axis of `depth`, true at each index. An index out of range gives a row of false.
Value OneHot(Value indices, Value depth);

}  // namespace vivace
