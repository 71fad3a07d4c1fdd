#pragma once

#include "import/keras/layer_table.h"

namespace vivace::keras {

// The kind of a node that Keras 3 made for a call of keras.ops, else null.
const LayerKind* OperationKindOf(const Layer& layer);

}  // namespace vivace::keras
