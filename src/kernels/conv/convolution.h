#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "base/activation.h"
#include "kernels/conv/geometry.h"
#include "kernels/isa.h"

namespace vivace {

// What is known of a convolution at load. The weights must outlive it, unless they have an owner.
struct Filter {
  const float* weights = nullptr;  // [taps..., channels / groups, outputs]
  const float* bias = nullptr;     // [outputs], or null.
  Activation activation;
  int64_t channels = 1;
  int64_t outputs = 1;
  int64_t groups = 1;
  // Its taps, strides and dilations are those of every call. Its sizes are a hint: zero if unknown.
  Geometry geometry;
  bool outputs_first = false;  // The weights are [outputs, channels]. Only for a pointwise filter.
  std::shared_ptr<const void> owner;
};

// The tensors of one call: output = activation(convolution(input) + bias + residual). None is
// empty, and the output overlaps no other.
struct Images {
  const float* input;
  const float* residual;  // Optional.
  float* output;
};

// A filter packed for the running CPU. Immutable, so threads may share one.
class Convolution {
 public:
  virtual ~Convolution() = default;
  virtual std::string_view name() const = 0;

  virtual size_t ScratchBytes(const Geometry& geometry, int threads) const = 0;
  // `scratch` is aligned to kAlignment.
  virtual void Run(const Geometry& geometry, const Images& images, std::byte* scratch,
                   int threads) const = 0;
};

// Whichever of those below is fastest for the filter.
std::unique_ptr<Convolution> MakeConvolution(const Filter& filter, Isa isa = ActiveIsa());

// Any filter, as a matrix product with the windows as rows.
std::unique_ptr<Convolution> MakeIm2colConvolution(const Filter& filter, Isa isa);

// A filter with a group for each channel.
std::unique_ptr<Convolution> MakeDepthwiseConvolution(const Filter& filter, Isa isa);

// A filter in two dimensions, with one group and no dilation along the width. It reads the windows
// where they lie, which is faster than copying them if there are few outputs.
std::unique_ptr<Convolution> MakeDirectConvolution(const Filter& filter, Isa isa);

// A filter of 3 by 3 taps in two dimensions, with one group, and no stride or dilation.
std::unique_ptr<Convolution> MakeWinogradConvolution(const Filter& filter, Isa isa);

// The transpose of a convolution with one group. The geometry is that convolution's, so its
// `input` sizes are those of this one's output.
std::unique_ptr<Convolution> MakeTransposedConvolution(const Filter& filter, Isa isa = ActiveIsa());

}  // namespace vivace
