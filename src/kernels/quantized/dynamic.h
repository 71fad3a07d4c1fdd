#pragma once

#include <cstddef>
#include <cstdint>

#include "base/function_ref.h"
#include "base/memory.h"
#include "base/precision.h"
#include "kernels/conv/geometry.h"
#include "kernels/matmul/gemm_loops.h"
#include "kernels/matmul/stored_matrix.h"
#include "kernels/quantized/dynamic_loops.h"

namespace vivace {

// Weights of 8 or 4 bits, with a scale for each column. Each row of the input is rounded at a scale
// of its own, and then multiplied exactly. It gets 8 bits where the weights have 8 and the CPU
// multiplies bytes, and otherwise up to 16. A row of bytes stays exact, and one that is not all
// finite gives NaN.
class DynamicGemm final : public StoredMatrix {
 public:
  // Up to this depth, sums fit an int32 with at least seven bits for the input.
  static constexpr int64_t kMostDepth = 32 << 10;

  // Whether many rows take less time than in float32. NEON has no instruction for pairs of int16.
  static bool BeatsFloat(Isa isa = ActiveIsa());

  // From `weights`, [columns, depth], and their `scales`. They take 4 bits if all fit those.
  DynamicGemm(const int8_t* weights, int64_t depth, int64_t columns, const float* scales,
              int threads, Isa isa = ActiveIsa());
  // Rounds `weights`, which are dense one way or the other, to kInt8 or kInt4.
  DynamicGemm(MatrixView weights, int64_t depth, int64_t columns, Precision precision, int threads,
              Isa isa = ActiveIsa());

  std::string_view name() const override { return nibbles_ ? "int4 gemm" : "int8 gemm"; }
  size_t ScratchBytes(int threads) const override;
  void Multiply(const Product& product, std::byte* scratch, int threads) const override;
  void Unpack(float* to, int64_t row_stride, int64_t column_stride) const override;

 private:
  // One column. The values are padded with zeros to whole blocks.
  struct Column {
    int16_t* values;
    int8_t* multipliers;  // For nibbles. They start as 1.
    float* floats;        // Room for a group of columns, which lasts from one to the next.
  };

  DynamicGemm(int64_t depth, int64_t columns, bool nibbles, Isa isa);
  // `read` fills in a column, and returns its scale.
  void Pack(int threads, FunctionRef<float(int64_t, const Column&)> read);
  // Returns the sum of the magnitudes.
  int32_t PackColumn(int64_t column, const Column& from);
  void MultiplyBlock(const Product& product, Interval rows, Interval columns,
                     std::byte* scratch) const;

  const DynamicLoops* loops_;
  bool nibbles_;
  int64_t per_word_;
  DynamicLoops::Format format_;
  int64_t words_;
  int64_t group_bytes_;
  int64_t panel_stride_;
  int64_t panel_rows_;
  float limit_ = 0;
  Buffer weights_;
  Buffer scales_;
  Buffer sums_;
};

}  // namespace vivace
