#pragma once

#include "base/memory.h"
#include "base/precision.h"
#include "kernels/conv/geometry.h"
#include "kernels/matmul/half_loops.h"
#include "kernels/matmul/stored_matrix.h"

namespace vivace {

// Weights rounded to float16 or bfloat16. All arithmetic is in float32: for a row or two they are
// widened in registers, and for more, a block at a time in the first-level cache.
class HalfMatrix final : public StoredMatrix {
 public:
  HalfMatrix(MatrixView weights, int64_t depth, int64_t columns, Precision precision, int threads,
             Isa isa = ActiveIsa());

  std::string_view name() const override { return brain_ ? "bfloat16 gemm" : "float16 gemm"; }
  size_t ScratchBytes(int threads) const override;
  void Multiply(const Product& product, std::byte* scratch, int threads) const override;
  void Unpack(float* to, int64_t row_stride, int64_t column_stride) const override;

 private:
  GemmBlock BlockOf(const Product& product, Interval rows, Interval columns) const;
  void MultiplyManyRows(const Product& product, Interval rows, Interval columns,
                        float* strips) const;

  const GemmLoops* gemm_;
  HalfLoops::Format loops_;
  bool brain_;
  int64_t width_;
  int64_t slice_;  // How much of the depth is widened at once.
  int64_t strip_stride_;
  Buffer weights_;
};

}  // namespace vivace
