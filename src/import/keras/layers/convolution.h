#pragma once

#include "import/keras/layer.h"
#include "ops/nn/window.h"

namespace vivace::keras {

// From the options strides, dilation_rate and padding, for a kernel of `taps`.
Window WindowOf(const Layer& layer, const Shape& taps);
// `window` with "same" padding, as the back end that wrote the file has it.
Window PaddedToSameSize(const Layer& layer, Window window, const Shape& taps);

// A weight of shape (kernel_size..., inputs, outputs).
Value KernelOf(const Layer& layer, std::string_view name, const Shape& taps, Dim inputs,
               Dim outputs);

}  // namespace vivace::keras
