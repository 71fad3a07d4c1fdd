#pragma once

#include <memory>
#include <vector>

#include "import/keras/layer.h"

// Low-rank adaptation. A .keras or .weights.h5 file holds each adapted weight as its sum. A live
// model and a legacy HDF5 file hold the frozen weight and two factors, which set_weights replaces.
namespace vivace::keras {

// Adds the factors to `slots`, those of a layer that has just been built, if they are stored.
void DeclareLoraFactors(const Layer& layer, std::vector<std::shared_ptr<Layer::Slot>>& slots);

// `weight` plus the scaled product of its factors, if it has any.
Value WithLora(const Layer& layer, std::string_view name, Value weight);

}  // namespace vivace::keras
