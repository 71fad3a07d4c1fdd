#pragma once

#include <vector>

#include "import/tflite/file.h"

namespace vivace::tflite {

// The signatures that files made for TensorFlow Serving keep in their metadata, from before the
// format had its own. They all call the main subgraph. Throws FormatError.
std::vector<SignatureDef> ServingSignatures(const File& file);

}  // namespace vivace::tflite
