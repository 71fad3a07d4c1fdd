#pragma once

#include <optional>

#include "ops/nn/recurrent.h"
#include "passes/loop_body.h"

namespace vivace {

// A recurrent cell that the body of a loop computes.
struct CellMatch {
  Cell cell;
  Direction weights;  // Outer. Only the kernels and biases are set.
  // In the body.
  Value x;
  Value c;  // For an LSTM: the carried cell state, and the new one.
  Value new_c;
};

// Whether `new_h` is what some cell makes of the carried value `h` and one other operand.
std::optional<CellMatch> MatchCell(Value h, Value new_h, LoopBody& body);

}  // namespace vivace
