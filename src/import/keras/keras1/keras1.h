#pragma once

#include "import/keras/layer.h"

// Keras 1 has other names for most layers and options, and lays out some weights in other ways.
namespace vivace::keras {

// Whether a config that names no version has Keras 1's options.
bool LooksLikeKeras1(std::string_view config);

// A model's entry as Keras 2 would write it. A Merge layer, which lasted until Keras 2.1, becomes
// one of today's, and a Sequential model that starts with one becomes functional.
Json Upgraded(const Json& entry, const Version& version);

// Declares the weights of a cell, if it has them gate by gate.
bool DeclareKeras1Gates(Layer& cell);
// A weight as Keras 2 has it, or null if that is how it is stored. `stored` reads a slot.
Value Keras1Weight(const Layer& layer, std::string_view name,
                   FunctionRef<Value(std::string_view)> stored);

}  // namespace vivace::keras
