#pragma once

#include <cstdint>

namespace vivace {

// Loops over a block of the batch that lies across the lanes: each feature is an array of
// LaneLoops::rows floats. However few the features, no lane is padding.

inline constexpr int64_t kMaxLaneRows = 32;
inline constexpr int64_t kLaneTileOutputs = 6;

struct LaneProduct {
  // For each output, its bias and then `depth` weights. Both `weights` and `output` have room for
  // a whole number of tiles.
  const float* weights;
  int64_t outputs;
  int64_t depth;
  const float* input;  // [depth, rows]
  float* output;       // [outputs, rows]

  // For each row, `upcoming_floats` to prefetch along the way. Null for none.
  const float* const* upcoming;
  int64_t upcoming_floats;
};

struct LaneLoops {
  int64_t rows;

  // Copies `features` floats from each of `rows` places into [features, rows].
  void (*gather)(const float* const* from, int64_t features, float* to);

  // The reverse, for the first `count` rows, which are written `stride` apart.
  void (*scatter)(const float* from, int64_t features, int64_t count, float* to, int64_t stride);

  void (*multiply)(const LaneProduct& product);
};

}  // namespace vivace
