#pragma once

#include <cstddef>
#include <cstdint>

#include "base/activation.h"
#include "base/memory.h"
#include "kernels/conv/geometry.h"
#include "kernels/elementwise/activator.h"
#include "kernels/quantized/dynamic_loops.h"

namespace vivace {

// A product of floats with constant int8 weights. Each row of the input is rounded to 16 bits, at a
// scale of its own, and then multiplied exactly. Immutable, so threads may share one.
class DynamicGemm {
 public:
  // Up to this depth, sums fit an int32 with at least ten bits for the input.
  static constexpr int64_t kMostDepth = 32 << 10;

#if defined(__x86_64__)
  static constexpr bool kBeatsFloat = true;
#else
  static constexpr bool kBeatsFloat = false;  // NEON has no instruction for pairs of int16.
#endif

  // Copies `weights`, [columns, depth], their `scales`, [columns], and `bias`, [columns] or null.
  // Neither size is 0.
  DynamicGemm(const int8_t* weights, int64_t depth, int64_t columns, const float* scales,
              const float* bias, const Activation& activation, Isa isa = ActiveIsa());

  size_t ScratchBytes(int threads) const { return threads * PanelBytes(); }

  // y = activation(x * weights + bias + residual), from [rows, depth] to [rows, columns]. The
  // residual is optional. A row that is not all finite gives NaN.
  void Run(const float* x, int64_t rows, const float* residual, float* y, std::byte* scratch,
           int threads = 1) const;

 private:
  size_t PanelBytes() const;
  void RunBlock(const float* x, Interval rows, Interval columns, const float* residual, float* y,
                std::byte* scratch) const;

  const DynamicLoops* loops_;
  Epilogue epilogue_;
  int64_t depth_;
  int64_t pairs_;
  int64_t columns_;
  int64_t panel_stride_;
  int64_t panel_rows_;
  float limit_;
  Buffer weights_;
  Buffer scales_;  // Then the bias.
};

}  // namespace vivace
