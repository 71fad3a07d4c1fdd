#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "import/keras/layer.h"

// Layers that Keras's model.quantize has changed to "int8" or "int4". Their weights are integer
// codes with scales, and most round their inputs too.
namespace vivace::keras {

// Adds the scales to `slots`, those of a quantized layer that has just been built. Throws
// UnsupportedError for any other mode.
void DeclareScales(const Layer& layer, std::vector<std::shared_ptr<Layer::Slot>>& slots);

// Einsum of `x` and the layer's kernel, whose last sizes in the result are `output_sizes`.
Value QuantizedProduct(const Layer& layer, std::string_view equation, Value x,
                       const std::vector<int64_t>& output_sizes);

// Rows of the embeddings, in floats. `rows_of` takes the rows of a table.
Value QuantizedRows(const Layer& layer, FunctionRef<Value(Value)> rows_of);

}  // namespace vivace::keras
