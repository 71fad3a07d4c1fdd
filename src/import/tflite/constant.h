#pragma once

#include <string_view>
#include <vector>

#include "import/tflite/file.h"

namespace vivace::tflite {

// A tensor's dtype. Throws UnsupportedError if it has none.
DType ElementType(const TensorInfo& tensor);

// The elements of a constant, dense and at least a byte each. They share the file's memory if they
// are stored so. Throws FormatError.
Tensor ReadConstant(const File& file, const TensorInfo& tensor);

// What a variable tensor starts as: zeros, or for int8 the zero point.
Tensor InitialState(const TensorInfo& tensor);

// TensorFlow Lite's layout of strings: their count, an offset for each and one for the end, all
// int32, then their bytes. Unpacking throws FormatError, and gives views of `packed`.
std::vector<std::string_view> UnpackStrings(std::string_view packed);
std::string PackStrings(std::span<const std::string_view> strings);

}  // namespace vivace::tflite
