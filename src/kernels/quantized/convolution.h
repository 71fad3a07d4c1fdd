#pragma once

// Convolutions of bytes over (batch, height, width, channels). Padding holds the input's zero
// point. Each class copies its weights, and is immutable, so threads may share one.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/memory.h"
#include "kernels/conv/geometry.h"
#include "kernels/quantized/depthwise_loops.h"
#include "kernels/quantized/gemm.h"

namespace vivace {

struct ByteFilter {
  ByteWeights weights;  // [outputs, height, width, depth].
  int64_t outputs;
  int64_t height;
  int64_t width;
  int64_t depth;
  int64_t groups;  // The input has groups * depth channels.
  ByteCoding input;
  ByteRange range;
  int64_t pixels = 0;  // In one image of the output, if that is known at load.
};

// Any filter, as a product for each group with the patches of the input.
class QuantizedConvolution {
 public:
  explicit QuantizedConvolution(const ByteFilter& filter, Isa isa = ActiveIsa());

  size_t ScratchBytes(const Geometry& /*geometry*/, int threads) const {
    return groups_[0].ScratchBytes(threads);
  }
  void Run(const Geometry& geometry, const uint8_t* x, uint8_t* y, std::byte* scratch,
           int threads = 1) const;

 private:
  int64_t depth_;
  std::vector<QuantizedGemm> groups_;
};

// A filter in which each output channel reads one input channel.
class QuantizedDepthwise {
 public:
  static bool Suits(const ByteFilter& filter);
  explicit QuantizedDepthwise(const ByteFilter& filter, Isa isa = ActiveIsa());

  size_t ScratchBytes(const Geometry& geometry, int threads) const;
  void Run(const Geometry& geometry, const uint8_t* x, uint8_t* y, std::byte* scratch,
           int threads = 1) const;

 private:
  void PackChannel(const ByteFilter& filter, int64_t channel, uint32_t* lane) const;
  void RunLines(const Geometry& geometry, Interval lines, const uint8_t* x, const uint8_t* padding,
                uint8_t* y) const;

  const ByteDepthwiseLoops* loops_;
  int64_t channels_;
  int64_t multiplier_;
  ByteCoding input_;
  ByteRange range_;
  Buffer strips_;
};

// The transpose of a convolution with one group and no dilation. Output pixels that are a stride
// apart use the same taps, so each such phase is an ordinary convolution, with no zeros multiplied.
class QuantizedTransposedConvolution {
 public:
  QuantizedTransposedConvolution(const ByteFilter& filter, int64_t row_stride,
                                 int64_t column_stride, Isa isa = ActiveIsa());

  // The geometry is that of the convolution which this transposes: `y` is its input.
  size_t ScratchBytes(const Geometry& geometry, int threads) const;
  void Run(const Geometry& geometry, const uint8_t* x, uint8_t* y, std::byte* scratch,
           int threads = 1) const;

 private:
  size_t PhaseBytes(const Geometry& geometry) const;

  int64_t outputs_;
  std::vector<QuantizedConvolution> phases_;
};

}  // namespace vivace
