#pragma once

#include <cstdint>

namespace vivace {

// output = clamp(bias + addend + row_scales * (panel * weights) * column_scales).
struct DynamicBlock {
  int64_t rows;
  int64_t pairs;  // Half the depth, rounded up.
  int64_t columns;
  const int16_t* panel;
  int64_t panel_stride;
  const float* row_scales;

  // For each group of DynamicLoops::group columns: [pairs, group, 2]. The scales and the bias are
  // padded to whole groups.
  const int8_t* weights;
  const float* column_scales;
  const float* bias;

  const float* addend;  // Optional. Laid out like the output.
  float* output;
  int64_t output_stride;
  float low;
  float high;
};

struct DynamicLoops {
  int group;

  // Rounds `count` floats to integers of at most `limit`, and returns what each step stands for,
  // which is NaN if any is not finite. Writes zeros after them, up to a whole vector.
  float (*round_row)(const float* from, int64_t count, float limit, int16_t* to);
  void (*multiply)(const DynamicBlock& block);
};

}  // namespace vivace
