#pragma once

#include <cstddef>
#include <cstdint>

#include "base/function_ref.h"
#include "base/memory.h"
#include "kernels/conv/geometry.h"
#include "kernels/quantized/gemm_loops.h"

namespace vivace {

// Where the rows of one block of a product are gathered. See product_loops.h.
class Panel {
 public:
  Panel(const ByteGemmLoops& loops, ByteCoding coding, std::byte* data, int64_t stride)
      : loops_(loops), coding_(coding), data_(data), stride_(stride) {}

  uint8_t zero() const { return static_cast<uint8_t>(coding_.zero); }  // As the input stores it.

  // Sets `length` elements from `column` on, in `count` rows from `row` on. A null `from` gives
  // padding. Each row must be filled from left to right. Bytes up to `readable_end` may be read.
  void Copy(int64_t row, int64_t count, int64_t column, int64_t length, const uint8_t* from,
            int64_t from_stride, const uint8_t* readable_end) const {
    std::byte* to = data_ + row * stride_ + column * (loops_.per_word == 2 ? 2 : 1);
    loops_.copy_runs({from, from_stride, readable_end, coding_, count, length, to, stride_});
  }

 private:
  const ByteGemmLoops& loops_;
  ByteCoding coding_;
  std::byte* data_;
  int64_t stride_;
};

// A product of bytes with constant weights, laid out for the running CPU. Each sum must fit an
// int32. Immutable, so threads may share one.
class QuantizedGemm {
 public:
  // Copies the weights, which are [columns, depth]. Neither size is 0. `rows` is how many a call is
  // expected to have, or 0 if that is not known.
  QuantizedGemm(const ByteWeights& weights, int64_t depth, int64_t columns, ByteCoding input,
                ByteRange range, Isa isa = ActiveIsa(), int64_t rows = 0);

  int64_t columns() const { return columns_; }
  size_t ScratchBytes(int threads) const { return threads * WorkerBytes(); }

  // From [rows, depth] to [rows, columns].
  void Run(const uint8_t* x, int64_t rows, uint8_t* y, std::byte* scratch, int threads = 1) const;

  // The same for an input that `fill` puts into a panel, `count` rows at a time.
  using Fill = FunctionRef<void(int64_t first, int64_t count, const Panel& panel)>;
  void Run(Fill fill, int64_t rows, uint8_t* y, int64_t y_stride, std::byte* scratch,
           int threads) const;

 private:
  int64_t PanelBytes() const { return block_rows_ * panel_stride_; }
  int64_t WorkerBytes() const;
  int64_t StripWords() const { return loops_->lanes * (kStripHeader + words_); }
  int64_t StoredBytes() const;
  void Narrow(const uint32_t* strip, std::byte* stored) const;
  void Widen(const std::byte* stored, uint32_t* strip) const;
  void Multiply(ByteGemmBlock block, int64_t column) const;
  void RunRows(Fill fill, Interval rows, Interval columns, uint8_t* y, int64_t y_stride,
               std::byte* panel) const;

  const ByteGemmLoops* loops_;
  int64_t depth_;
  int64_t columns_;
  ByteCoding input_;
  ByteCoding weight_coding_;
  ByteRange range_;
  int64_t words_;
  int64_t panel_stride_;
  int64_t block_rows_;
  // Large weights that would be int16 are kept as bytes, if a call has rows enough to pay for
  // widening a few strips at a time. That halves their memory.
  bool narrowed_;
  Buffer strips_;
};

}  // namespace vivace
