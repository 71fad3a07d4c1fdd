#pragma once

#include "import/keras/object.h"

namespace vivace::keras {

// tf.image.resize of (batch, height, width, channels), by the name of its method.
Value ResizeImages(Value x, Value size, std::string_view method, bool antialias = false);

}  // namespace vivace::keras
