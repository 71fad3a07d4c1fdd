#pragma once

#include "import/tflite/file.h"

namespace vivace::tflite {

// The tensor of this shape whose stored elements are the vector `stored`, and whose others are
// zero. Throws FormatError if they do not fit.
Tensor Densify(const Tensor& stored, const Sparsity& sparsity, const Shape& shape);

}  // namespace vivace::tflite
