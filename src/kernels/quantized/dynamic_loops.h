#pragma once

#include <cstddef>
#include <cstdint>

namespace vivace {

// A row of the input that was rounded to integers: each stands for (integer - zero) * step. The
// step is NaN if any element was not finite.
struct RowCoding {
  float step;
  int32_t zero;
};

// 4-bit weights come in blocks of this depth. In each, a column has an int8 that multiplies them.
inline constexpr int64_t kNibbleBlock = 32;

// output = clamp(bias + addend + (panel * weights) * column_scales).
struct DynamicBlock {
  int64_t rows;
  int64_t words;  // Of 32 bits, in a row of the panel.
  int64_t columns;
  const std::byte* panel;
  int64_t panel_stride;
  const RowCoding* codings;

  // Each group of DynamicLoops::group columns has `group_bytes`. The scales and the sums of the
  // columns are padded to whole groups, and the optional bias to whole vectors.
  const int8_t* weights;
  int64_t group_bytes;
  const float* column_scales;
  const int32_t* column_sums;
  const float* bias;

  const float* addend;  // Optional. Laid out like the output.
  float* output;
  int64_t output_stride;
  float low;
  float high;
  int16_t* spare;  // Room for a group, widened.
};

struct DynamicLoops {
  struct Format {
    // Rounds `count` floats, to integers of at most `limit` if they are int16. Writes on after
    // them, up to a whole vector.
    RowCoding (*round_row)(const float* from, int64_t count, float limit, std::byte* to);
    void (*multiply)(const DynamicBlock& block);
  };

  int group;
  // The panel is int16, and a group is [words, group, 2] int8.
  Format pairs;
  // The panel is bytes, and a group is [words, group, 4] int8. Null with no instruction for that.
  Format quads;
  // The panel is int16. For each block, a group has the multipliers as [group, 2], both alike, and
  // then [4, group, 2] int16. Their nibbles, from the lowest, are for four successive words.
  Format nibbles;

  // Rounds weights to [-127, 127], and returns their step. That has so few bits that rounding the
  // rounded weights changes nothing.
  float (*round_weights)(const float* from, int64_t count, int16_t* to);
};

}  // namespace vivace
