#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "input/number_style.h"
#include "vivace/signature.h"
#include "vivace/tensor.h"

namespace vivace::cli {

// Collects the elements of a tensor from text or JSON. A value that the dtype cannot hold throws an
// InputError that quotes it.
class Elements {
 public:
  explicit Elements(DType dtype) : dtype_(dtype) {}

  void AddText(std::string_view text, NumberStyle& style);
  void AddJson(const Json& value);

  // `shape` has as many elements as were added.
  Tensor Finish(const Shape& shape) const;

 private:
  void AddReal(double number);
  void AddWhole(int64_t number);

  DType dtype_;
  std::vector<double> reals_;
  std::vector<int64_t> wholes_;
  std::vector<std::string> strings_;
};

// A tensor of nested lists, whose lengths agree at each depth.
Tensor TensorOfJson(const Json& value, DType dtype);

// Throws InputError unless the text is UTF-8.
void CheckUtf8(std::string_view text);

// Whether an array of this rank is one example for the input, rather than a batch of them.
bool IsOneExample(const TensorSpec& spec, int rank);

// One example in the shape that the input takes after its batch axis: axes of size 1 may come or
// go, and a flat list is folded. Throws InputError if it does not fit.
Tensor FitExample(const TensorSpec& spec, const Tensor& example);

}  // namespace vivace::cli
