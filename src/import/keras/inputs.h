#pragma once

#include <vector>

#include "import/keras/layer.h"

namespace vivace::keras {

// Adds a model's inputs to the current graph and their specs to `specs`, and returns them flat.
Object::Items AddInputs(const Layer& model, std::vector<TensorSpec>& specs);

}  // namespace vivace::keras
