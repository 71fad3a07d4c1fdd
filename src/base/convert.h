#pragma once

#include <cstdint>
#include <vector>

#include "vivace/tensor.h"

namespace vivace {

// Writes the elements of `from` to `to`, which has as many, converting as TensorFlow's Cast does on
// x86: floats are truncated towards zero, and integers wrap. A NaN or a float out of range becomes
// the lowest int32 or int64. Throws InputError if just one side is a string tensor.
void Convert(const TensorView& from, const TensorView& to);

// `tensor` itself if it has that dtype already, else a converted copy.
Tensor Converted(const Tensor& tensor, DType dtype);

// The elements of any numeric tensor.
std::vector<int64_t> ToInts(const TensorView& tensor);
std::vector<double> ToDoubles(const TensorView& tensor);

// One element of a tensor of int32 or int64: the two types of indices and sizes.
inline int64_t IndexAt(const TensorView& tensor, int64_t i) {
  return tensor.dtype() == DType::kInt32 ? tensor.data<int32_t>()[i] : tensor.data<int64_t>()[i];
}

}  // namespace vivace
