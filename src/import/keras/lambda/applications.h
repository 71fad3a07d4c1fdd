#pragma once

#include <string_view>

#include "graph/graph.h"

namespace vivace::keras::lambda {

// keras.applications.FAMILY.preprocess_input, for images with their channels last. Throws
// UnsupportedError for a family that it does not know.
Value PreprocessInput(std::string_view family, Value images);

}  // namespace vivace::keras::lambda
