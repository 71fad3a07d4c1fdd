#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/attention/attention_loops.h"
#include "kernels/isa.h"
#include "vivace/tensor.h"

namespace vivace {

// softmax(edits(scale * queries * transposed keys)) * values, for each of a stack of heads. Every
// array is read or written where it lies, and the memory needed is linear in the number of keys.
class Attention {
 public:
  static constexpr int kMostEdits = 6;

  // Arrays are [heads..., positions, features], and edits [heads..., queries, keys]. Each has a
  // stride for every axis, which is 0 to broadcast. See AttentionBlock for those that must be 1.
  template <typename T>
  struct Array {
    T* data;
    Shape strides;
  };
  struct Edit {
    ScoreEdit::Kind kind;
    bool after_softmax;
    float fill;
    Array<const void> operand;
  };

  // No size is zero.
  struct Call {
    Shape heads;
    int64_t group = 1;  // So many neighbours on the last axis of `heads` share keys and values.
    int64_t queries;
    int64_t keys;
    int64_t key_features;
    int64_t value_features;
    float scale = 1;
    Array<const float> query;
    Array<const float> key;
    Array<const float> value;
    Array<float> output;
    std::span<const Edit> edits;
    // So many of the keys come first, from arrays of their own. They are fewer than all.
    int64_t past = 0;
    Array<const float> past_key;
    Array<const float> past_value;
  };

  explicit Attention(Isa isa = ActiveIsa());

  static size_t ScratchBytes(const Call& call, int threads);
  // `scratch` is aligned to kAlignment.
  void Run(const Call& call, std::byte* scratch, int threads) const;

 private:
  void RunBlock(const Call& call, int64_t head, int64_t first_query, float* scratch) const;

  const AttentionLoops* loops_;
};

}  // namespace vivace
