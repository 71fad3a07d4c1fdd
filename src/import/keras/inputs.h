#pragma once

#include <vector>

#include "import/keras/layer.h"

namespace vivace::keras {

// Adds a model's inputs to the current graph and their specs to `specs`, and returns them flat.
Object::Items AddInputs(const Layer& model, std::vector<TensorSpec>& specs);

// Whether the model's inputs were declared in a dict, in another order than that of its sorted
// keys. A list could then be meant in either.
bool NeedsInputNames(const Layer& model);

}  // namespace vivace::keras
