#pragma once

#include <cstdint>
#include <span>

#include "kernels/matmul/gemm_loops.h"

namespace vivace {

// A change to the scores, which are [queries, keys]. A mask is bools, and puts `fill` wherever it
// is false; the other operands are floats. After the softmax, only a product or a fill of 0 is
// allowed.
struct ScoreEdit {
  enum Kind : uint8_t { kAdd, kMultiply, kDivide, kMask };
  Kind kind;
  bool after_softmax;
  float fill;
  const void* operand;
  int64_t query_stride;
  int64_t key_stride;
};

// Some queries of one head: output = softmax(edits(scale * query * transposed key)) * value.
struct AttentionBlock {
  static constexpr int64_t kMostQueries = 64;
  // The keys whose scores are held at once, when queries lie across the lanes.
  static constexpr int64_t kTileKeys = 64;

  int64_t queries;
  int64_t keys;
  int64_t key_features;
  int64_t value_features;
  // Each is [positions, features]. The features lie side by side, or in `key` the positions may.
  MatrixView query;
  MatrixView key;
  MatrixView value;
  float* output;
  int64_t output_stride;
  float scale;
  std::span<const ScoreEdit> edits;
  // The first `past` of the keys are in these, and `key` and `value` start after them.
  int64_t past = 0;
  MatrixView past_key;
  MatrixView past_value;

  // The rows from `position` on, as far as the end of the part that it is in.
  MatrixView KeysFrom(int64_t position) const { return From(position, past_key, key); }
  MatrixView ValuesFrom(int64_t position) const { return From(position, past_value, value); }
  MatrixView From(int64_t position, MatrixView before, MatrixView after) const {
    MatrixView part = position < past ? before : after;
    part.data += (position < past ? position : position - past) * part.row_stride;
    return part;
  }

  int64_t ScratchFloats() const {
    return kMostQueries * (key_features + value_features + 2 + 3 * kTileKeys) + keys;
  }
};

struct AttentionLoops {
  void (*attend)(const AttentionBlock& block, float* scratch);
};

}  // namespace vivace
