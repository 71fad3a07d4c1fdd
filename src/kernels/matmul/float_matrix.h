#pragma once

#include <span>

#include "base/function_ref.h"
#include "base/memory.h"
#include "kernels/matmul/gemm.h"
#include "kernels/matmul/stored_matrix.h"

namespace vivace {

class FloatMatrix final : public StoredMatrix {
 public:
  // `weights` are dense, one way or the other. They are packed a band at a time, and `used` is told
  // of each band, so that it may give back its memory.
  FloatMatrix(MatrixView weights, int64_t depth, int64_t columns, int threads,
              FunctionRef<void(std::span<const float>)> used, Isa isa = ActiveIsa());

  std::string_view name() const override { return "packed gemm"; }
  size_t ScratchBytes(int /*threads*/) const override { return 0; }
  void Multiply(const Product& product, std::byte* scratch, int threads) const override;
  void Unpack(float* to, int64_t row_stride, int64_t column_stride) const override;

 private:
  const GemmLoops* loops_;
  GemmPlan plan_;
  Buffer weights_;
};

}  // namespace vivace
