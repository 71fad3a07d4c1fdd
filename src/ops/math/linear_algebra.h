#pragma once

#include "graph/graph.h"

namespace vivace {

// Ops on the square matrices of floats along the last two axes. They compute in float64.

// The x for which `matrix` times x is `right`. Both have the same leading axes. A singular matrix
// is an InputError.
Value Solve(Value matrix, Value right);

// The determinant, as its sign and the logarithm of its magnitude.
struct LogDeterminant {
  Value sign;
  Value log;
};
LogDeterminant LogDeterminantOf(Value matrix);

// The lower triangular factor, from the lower triangle of `matrix`. As in TensorFlow, that of a
// matrix which is not positive definite is NaN.
Value Cholesky(Value matrix);

}  // namespace vivace
