#pragma once

#include "graph/graph.h"
#include "ops/math/matmul.h"
#include "ops/nn/window.h"

namespace vivace {

// Convolutions of floats over one to three spatial axes. `x` is (batch, spatial..., channels).

// `filter` is (taps..., channels / groups, outputs). The number of groups follows from its shape.
Value Convolve(Value x, Value filter, const Window& window);

// `filter` is (taps..., channels, multiplier), as in TensorFlow and Keras.
Value ConvolveDepthwise(Value x, Value filter, const Window& window);

// The transpose of a convolution with this window over an input whose spatial sizes are `sizes`, an
// integer vector: those are the result's. `filter` is (taps..., outputs, channels), as in
// TensorFlow and Keras.
Value ConvolveTransposed(Value x, Value filter, Value sizes, const Window& window);

// For shape rules: the spatial sizes of a convolution of `x`. `taps` starts with an entry for each
// spatial axis. A transposed one reads them from an input, and checks them.
Dims InferConvolvedSizes(const Inference& shapes, const Window& window, const Dims& x,
                         const Dims& taps, std::optional<int> sizes_input);

// The filter is (taps..., channels / groups, outputs), also when transposed, where there is one
// group, and a fifth input holds the sizes.
struct ConvolutionOp : LinearOp {
  static constexpr int kSizes = kResidual + 1;
  static constexpr OpTraits kTraits = {.name = "Convolution", .shape_inputs = 1 << kSizes};
  Window window;  // Completed.
  bool transposed = false;

  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
};

}  // namespace vivace
