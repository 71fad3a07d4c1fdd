#pragma once

#include <cstdint>

#include "kernels/elementwise/activator.h"
#include "kernels/isa.h"
#include "kernels/matmul/gemm_loops.h"

namespace vivace {

// How a [depth, columns] matrix is packed, and how a product with it is cut into blocks that fit
// the caches. It owns no memory, so it serves both constant weights and those packed on each call.
class GemmPlan {
 public:
  enum Layout : uint8_t { kStrips, kColumns };  // See GemmLoops.

  // In the layout that is faster for this shape, or in the one given.
  GemmPlan(int64_t depth, int64_t columns, Isa isa);
  GemmPlan(int64_t depth, int64_t columns, Layout layout, Isa isa);

  int64_t depth() const { return depth_; }
  int64_t columns() const { return columns_; }
  int64_t weight_stride() const { return weight_stride_; }

  // A multiple of kAlignment.
  size_t PackedBytes() const;
  void Pack(MatrixView weights, float* packed) const;

  // Computes a `product` of any size, whose input is given by a stride. See kRowsSummedInOrder.
  void Run(const GemmBlock& product, const Epilogue& epilogue, int threads) const {
    if (product.rows > (threads == 1 ? one_block_rows_ : one_thread_rows_)) {
      return RunInBlocks(product, epilogue, threads);
    }
    multiply_(product);
    epilogue.Finish(product.output, product.rows, columns_, product.output_stride);
  }

  // Computes a `product` of a few dozen rows at most, on this thread and with no second pass. Its
  // input may be given by pointers. Columns go from last to first if `backwards`: a caller that
  // alternates starts on the weights that are still in cache.
  void Sweep(const GemmBlock& product, bool backwards) const {
    if (columns_ <= sweep_columns_) return multiply_(product);
    SweepInBlocks(product, backwards);
  }

 private:
  GemmBlock Columns(const GemmBlock& product, int64_t first, int64_t count) const;
  void RunInBlocks(const GemmBlock& product, const Epilogue& epilogue, int threads) const;
  void RunInDepthSlices(GemmBlock block) const;
  void SweepInBlocks(const GemmBlock& product, bool backwards) const;

  const GemmLoops* loops_;
  void (*multiply_)(const GemmBlock&);
  Layout layout_;
  int64_t depth_;
  int64_t columns_;
  int64_t weight_stride_;
  int64_t block_depth_;
  int64_t block_columns_;
  int64_t block_rows_;
  // The most rows that are one block, and that are also not worth sharing.
  int64_t one_block_rows_ = 0;
  int64_t one_thread_rows_ = 0;
  int64_t sweep_columns_;
};

}  // namespace vivace
