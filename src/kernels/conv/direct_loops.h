#pragma once

#include <cstdint>

#include "kernels/matmul/gemm_loops.h"

namespace vivace {

// The lines of input under a window.
struct Segments {
  int64_t count;
  int64_t stride;  // In floats.
};

// As in GemmLoops, but each row of input is in segments of `depth` floats, and the weights are
// deep enough for them all. The input is given by a stride, and the addend is not the output.
struct DirectLoops {
  using Multiply = void (*)(const GemmBlock& block, Segments segments);
  int lanes;
  Multiply multiply_strips;
  Multiply multiply_columns;
};

}  // namespace vivace
