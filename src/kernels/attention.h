#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/activator.h"
#include "kernels/isa.h"
#include "kernels/product.h"
#include "kernels/reduction.h"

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

  explicit Attention(const Sizes& sizes, Isa isa = ActiveIsa());

  size_t ScratchBytes(int threads) const { return threads * WorkerBytes(); }

  // `scratch` is aligned to kAlignment.
  void Run(const float* queries, const float* keys, const float* values, float* output,
           std::byte* scratch, int threads) const;

 private:
  size_t WorkerBytes() const;
  void RunHead(const float* queries, const float* keys, const float* values, float* output,
               std::byte* scratch) const;

  Sizes sizes_;
  ProductPlan scoring_;
  ProductPlan mixing_;
  Epilogue linear_;
  SoftmaxKernel softmax_;
};

}  // namespace vivace
