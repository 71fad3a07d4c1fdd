#pragma once

#include "import/keras/object.h"

namespace vivace::keras {

// What dropout multiplies by: 0 with a chance of `rate`, and else 1 / (1 - rate).
Value DropoutMask(Value shape, double rate, DType dtype);

// `x` after dropout. Each size in `noise_shape` that is None, or all if it is, is that of x.
Value Dropout(Value x, double rate, const Object& noise_shape = {});

}  // namespace vivace::keras
