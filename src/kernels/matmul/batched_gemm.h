#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/activator.h"
#include "kernels/elementwise/elementwise.h"
#include "kernels/isa.h"
#include "kernels/matmul/gemm.h"

namespace vivace {

// Products of pairs of matrices that both change from call to call, as in attention. Cheap to make.
class BatchedGemm {
 public:
  // [rows, depth] times [depth, columns], `batch` times. Matrices are dense; a transposed one is
  // stored with its two dimensions swapped; a shared one is the same for the whole batch.
  struct Sizes {
    int64_t batch = 1;
    int64_t rows = 0;
    int64_t depth = 0;
    int64_t columns = 0;
    bool transpose_left = false;
    bool transpose_right = false;
    bool shared_left = false;
    bool shared_right = false;
  };

  explicit BatchedGemm(const Sizes& sizes, Isa isa = ActiveIsa());

  size_t ScratchBytes(int threads) const;

  // `output` is [batch, rows, columns]. `scratch` is aligned to kAlignment.
  void Run(const float* left, const float* right, float* output, std::byte* scratch,
           int threads) const;

 private:
  int Workers(int threads) const;
  size_t WorkerBytes() const;
  void RunOne(const float* left, const float* right, float* output, std::byte* scratch,
              int threads) const;

  Sizes sizes_;
  GemmPlan plan_;
  Epilogue epilogue_;
  Transposer transposer_;
};

}  // namespace vivace
