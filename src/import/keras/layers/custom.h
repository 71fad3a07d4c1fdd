#pragma once

#include "import/keras/layer_table.h"

namespace vivace::keras {

// The kind of a layer for which the user gave a function, else null.
const LayerKind* CustomKindOf(const Layer& layer);

// One tensor, or a list of several.
Object CallCustom(const CustomLayer& function, const CustomCall& call);

}  // namespace vivace::keras
