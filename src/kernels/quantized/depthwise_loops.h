#pragma once

#include <cstdint>

#include "kernels/conv/geometry.h"
#include "kernels/quantized/bytes.h"
#include "kernels/quantized/gemm_loops.h"

namespace vivace {

// One output row of a depthwise convolution. The filter's rows are taken two at a time, as the
// int16 pairs of a dot product. Signed inputs count 256 times, which spares extending their sign.
struct ByteDepthwiseRow {
  const uint8_t* const* rows;  // 2 * row_pairs rows of the input, or of padding.
  int64_t row_pairs;
  int64_t channels;
  ByteCoding coding;
  SlidingAxis width;

  // A strip for each vector of channels, whose body is [row_pairs, taps]. If there are several, the
  // last one ends with the last channel, and so may overlap the one before.
  const uint32_t* strips;
  ByteRange range;
  uint8_t* output;
};

struct ByteDepthwiseLoops {
  int lanes;
  void (*convolve_row)(const ByteDepthwiseRow& row);
};

}  // namespace vivace
