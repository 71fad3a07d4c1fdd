#pragma once

#include <cstdint>

#include "base/activation.h"
#include "base/memory.h"
#include "kernels/elementwise/activator.h"
#include "kernels/isa.h"
#include "kernels/matmul/gemm.h"

namespace vivace {

// The weights of a dense layer, laid out for the running CPU. Immutable, so threads may share one.
class PackedMatrix {
 public:
  // Copies `weights`, [depth, columns], and `bias`, which is [columns] or null.
  PackedMatrix(MatrixView weights, int64_t depth, int64_t columns, const float* bias = nullptr,
               const Activation& activation = {}, Isa isa = ActiveIsa());

  int64_t depth() const { return plan_.depth(); }
  int64_t columns() const { return plan_.columns(); }

  // output = activation(input * weights + bias + residual). Strides are from row to row, in floats.
  // `residual` is optional, has the output's stride, and may be the output; the input may not.
  // Needs no scratch memory.
  void Multiply(int64_t rows, const float* input, int64_t input_stride, float* output,
                int64_t output_stride, const float* residual = nullptr, int threads = 1) const {
    plan_.Run({.rows = rows,
               .depth = depth(),
               .columns = columns(),
               .input = input,
               .input_stride = input_stride,
               .weights = weights_.as<float>(),
               .weight_stride = plan_.weight_stride(),
               .bias = bias_.as<float>(),
               .addend = residual,
               .output = output,
               .output_stride = output_stride,
               .low = epilogue_.low(),
               .high = epilogue_.high()},
              epilogue_, threads);
  }

 private:
  GemmPlan plan_;
  Epilogue epilogue_;
  Buffer weights_;
  Buffer bias_;
};

// A copy of `count` floats, padded with zeros to whole vectors. Has no data if `values` is null.
Buffer PaddedCopy(const float* values, int64_t count);

}  // namespace vivace
