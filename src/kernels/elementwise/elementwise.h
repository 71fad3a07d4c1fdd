#pragma once

// Kernels in which each output comes from one element of each input. BinaryKernel and ScaleShift
// may write over an input that has the output's shape.

#include <cstdint>
#include <vector>

#include "base/activation.h"
#include "kernels/elementwise/activator.h"
#include "kernels/elementwise/elementwise_loops.h"
#include "kernels/isa.h"

namespace vivace {

// y = activation(a op b). The minimum and maximum are NaN if either side is.
class BinaryKernel {
 public:
  explicit BinaryKernel(Arithmetic op, const Activation& activation = {}, Isa isa = ActiveIsa());

  // `y` is [rows, columns]. An operand's column stride is 1 or 0, and a stride of 0 broadcasts: so
  // {p, columns, 1} is a whole matrix, {p, 0, 1} one row, {p, 1, 0} one value for each row, and
  // {p, 0, 0} a scalar.
  void Run(MatrixView a, MatrixView b, int64_t rows, int64_t columns, float* y,
           int threads = 1) const;

 private:
  ElementwiseLoops::Binary loop_;
  Epilogue epilogue_;
};

// y = activation(x * scale + shift), with constants for each channel of the last axis.
class ScaleShift {
 public:
  // Copies `scale` and `shift`, each [channels] or null.
  ScaleShift(const float* scale, const float* shift, int64_t channels,
             const Activation& activation = {}, Isa isa = ActiveIsa());

  // `x` and `y` are [rows, channels].
  void Run(const float* x, int64_t rows, float* y, int threads = 1) const;

 private:
  const ElementwiseLoops* loops_;
  Epilogue epilogue_;
  int64_t channels_;
  std::vector<float> scale_;  // Few channels are repeated until they fill whole vectors.
  std::vector<float> shift_;
};

// Rounds float64 to float32.
class Narrower {
 public:
  explicit Narrower(Isa isa = ActiveIsa());
  void Run(const double* x, int64_t count, float* y) const { loop_(x, count, y); }

 private:
  decltype(ElementwiseLoops::narrow) loop_;
};

// Transposes matrices of any four-byte elements, bit for bit.
class Transposer {
 public:
  explicit Transposer(Isa isa = ActiveIsa());

  // `x` is [batch, rows, columns], and `y` is [batch, columns, rows].
  void Run(const void* x, int64_t batch, int64_t rows, int64_t columns, void* y,
           int threads = 1) const;

 private:
  decltype(ElementwiseLoops::transpose) loop_;
};

}  // namespace vivace
