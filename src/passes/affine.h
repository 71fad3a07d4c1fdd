#pragma once

#include <optional>
#include <vector>

#include "passes/loop_body.h"

namespace vivace {

// A matrix of shape (batch, width) in a loop's body, written as a sum of products with constant
// weights, plus a bias. It is the same however the graph joins, splits or orders that arithmetic.
struct Affine {
  struct Term {
    Value operand;  // In the body.
    Value weights;  // Outer, (operand's width, width). Null if the operand is added as it is.
  };

  int64_t width = 0;
  std::vector<Term> terms;
  Value bias;  // Outer, (width).
};

// Nothing unless `value` is a matrix of floats whose width is known. `passed` is null, or the
// result of an activation that is to be taken for its input.
std::optional<Affine> AsAffine(Value value, LoopBody& body, Value passed = {});

}  // namespace vivace
