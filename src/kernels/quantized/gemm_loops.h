#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/quantized/bytes.h"

namespace vivace {

// Before they are multiplied, the rows of the input are copied into a panel, in the form that the
// target's dot product takes: 32-bit words of two int16, or of four bytes.

// A row of a panel is followed by this many spare bytes, which copying may write over.
inline constexpr int64_t kPanelSlack = 64;

// Copies `length` bytes from each of `count` places into successive rows of a panel.
struct ByteRuns {
  const uint8_t* from;  // Null for padding.
  int64_t from_stride;
  const uint8_t* readable_end;  // Bytes up to here may be read, even outside the runs.
  ByteCoding coding;
  int64_t count;
  int64_t length;
  std::byte* to;
  int64_t to_stride;
};

// One vector's worth of columns, in words: kStripHeader vectors, then one for each word of depth.
enum StripHeader { kStripStarts, kStripScales, kStripOffsets, kStripHeader };

// The weights of a product. Result j is sum * scales[j] + offsets[j].
struct ByteWeights {
  const uint8_t* data;
  ByteCoding coding;
  const float* scales;
  const float* offsets;
};

struct ByteGemmBlock {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  std::byte* panel;
  int64_t panel_stride;
  const uint32_t* strips;
  int64_t strip_stride;
  ByteCoding weight_coding;
  ByteRange range;
  uint8_t* output;
  int64_t output_stride;
};

struct ByteGemmLoops {
  int lanes;
  int per_word;  // How many elements a word holds.

  // Packs up to `lanes` columns, each `depth` bytes of weights.data. `room` is a panel for them.
  void (*pack_strip)(const ByteWeights& weights, int64_t depth, int64_t columns, ByteCoding input,
                     ByteRange range, std::byte* room, int64_t room_stride, uint32_t* strip);
  void (*copy_runs)(const ByteRuns& runs);
  void (*multiply)(const ByteGemmBlock& block);
};

}  // namespace vivace
