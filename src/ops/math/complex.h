#pragma once

#include "graph/graph.h"

namespace vivace {

// The bytes of `x` as another numeric type. A wider type takes the last axis, which must have the
// right size, and a narrower one adds a last axis.
Value Bitcast(Value x, DType dtype);

// Between complex64 and its float32 parts. The parts of Complex broadcast.
Value Complex(Value real, Value imaginary);
Value RealPart(Value z);
Value ImaginaryPart(Value z);
Value Magnitude(Value z);

}  // namespace vivace
