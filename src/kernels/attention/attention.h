#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/function_ref.h"
#include "kernels/elementwise/activator.h"
#include "kernels/elementwise/elementwise.h"
#include "kernels/elementwise/reduction.h"
#include "kernels/isa.h"
#include "kernels/matmul/gemm.h"

namespace vivace {

// softmax(queries * transposed keys) * values, for each head. The scores of a few queries at a time
// stay in cache, and the heads are read where they lie. Cheap to make.
class Attention {
 public:
  // Each array is [batch, positions, heads, features]. No size is zero.
  struct Sizes {
    int64_t batch;
    int64_t heads;
    int64_t queries;
    int64_t keys;
    int64_t key_features;
    int64_t value_features;
  };

  // A change to the scores, which are [batch, heads, queries, keys]: arithmetic with an array of
  // floats, or else `fill` wherever an array of bools is false.
  struct Edit {
    bool after_softmax;
    const BinaryKernel* arithmetic;
    float fill;
    const void* operand;
    int64_t strides[4];  // The last is 1 or 0.
  };

  explicit Attention(const Sizes& sizes, Isa isa = ActiveIsa());

  size_t ScratchBytes(int threads) const { return threads * WorkerBytes(); }

  // `scratch` is aligned to kAlignment.
  void Run(const float* queries, const float* keys, const float* values, float* output,
           std::byte* scratch, int threads, std::span<const Edit> edits = {}) const;

 private:
  size_t WorkerBytes() const;
  // `weigh(first, count, scores)` turns the scores of some queries into weights.
  void RunHead(const float* queries, const float* keys, const float* values, float* output,
               std::byte* scratch, FunctionRef<void(int64_t, int64_t, float*)> weigh) const;

  Sizes sizes_;
  GemmPlan scoring_;
  GemmPlan mixing_;
  Epilogue linear_;
  SoftmaxKernel softmax_;
};

}  // namespace vivace
