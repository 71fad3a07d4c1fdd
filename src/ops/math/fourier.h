#pragma once

#include "graph/graph.h"

namespace vivace {

// Discrete Fourier transforms over the last `axes` axes, of any lengths. Inverses are scaled.

// From complex64 to complex64.
Value Fourier(Value z, int axes, bool inverse = false);

// From float32, cut or filled with zeros to `lengths` (an integer vector with an entry for each
// axis), to complex64. The last axis keeps the length / 2 + 1 terms that the others mirror.
Value RealFourier(Value x, Value lengths);
Value InverseRealFourier(Value z, Value lengths);

}  // namespace vivace
