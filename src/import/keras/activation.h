#pragma once

#include <optional>
#include <string_view>

#include "base/activation.h"
#include "import/keras/layer.h"

// An option of a layer that names an activation: a function, or a layer in turn.
namespace vivace::keras {

// Applies the option `key`. None stands for linear.
Value Activate(Layer& layer, std::string_view key, Value x);

// The same as something that a kernel can fuse, if it is that simple.
std::optional<Activation> FusableActivation(const Layer& layer, std::string_view key);
std::optional<Activation> FusableActivation(std::string_view name, const Version& version);

// Builds the activations that are layers, and throws UnsupportedError for an unknown function.
void BuildActivations(Layer& layer);

// Keras's relu with all of its options.
Value GeneralRelu(Value x, double negative_slope, const Object& max_value, double threshold);
// Softmax over several axes together.
Value SoftmaxOver(Value x, const Shape& axes);
// The Softmax layer, which gives no weight to what `mask` leaves out. `mask` may be null.
Value MaskedSoftmax(Value x, const Shape& axes, Value mask, const Version& version);

}  // namespace vivace::keras
