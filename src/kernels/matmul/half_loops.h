#pragma once

#include <cstdint>

#include "kernels/matmul/gemm_loops.h"

namespace vivace {

// 16-bit floats lie in panels, each [depth, width]. That is GemmLoops::tile_strips vectors.
struct HalfLoops {
  struct Format {
    // Makes the strips that GemmLoops takes, from `depth` rows of a panel.
    void (*widen)(const uint16_t* panel, int64_t depth, float* strips, int64_t strip_stride);
    // For under kRowsSummedInOrder rows. Takes whole panels in place of the block's weights.
    void (*multiply)(const GemmBlock& block, const uint16_t* panels);
  };

  int width;
  Format float16;
  Format bfloat16;
};

}  // namespace vivace
