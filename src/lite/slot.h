#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "import/tflite/file.h"
#include "tensorflow/lite/c/common.h"

namespace vivace::lite {

// One tensor of an interpreter. Its state is that of the C struct, which callers read. Some also
// replace or free what it points to, so its arrays, and the data of strings, come from malloc.
class Slot : public TfLiteTensor {
 public:
  // `is_input` says that the caller gives it its value, whatever the file holds.
  Slot(const tflite::TensorInfo& info, bool is_input);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

  const tflite::TensorInfo& info() const { return info_; }
  bool is_constant() const { return allocation_type == kTfLiteMmapRo; }
  bool has_value() const { return data.raw != nullptr; }

  Shape shape() const { return {dims->data, dims->data + dims->size}; }
  void SetShape(const Shape& shape);  // If it is another, the tensor loses its value.

  // Gives a tensor of numbers memory for its shape, unless it has that already. New memory is
  // zeros.
  void Allocate();
  void UseMemory(const TfLiteCustomAllocation& memory);
  // Takes the shape and a copy of the elements. The data stays where it is, if it fits.
  void Assign(const TensorView& value);

  // The value of a tensor that is not a constant. Valid until the tensor is next used.
  TensorView View();
  const Tensor& memory() const {
    return memory_;
  }  // What holds its numbers, unless the caller does.

 private:
  void DescribeQuantization(const Quantization& given);
  void AssignStrings(const TensorView& value);

  const tflite::TensorInfo& info_;
  Tensor memory_;
  TfLiteCustomAllocation custom_ = {};
  std::vector<std::string_view> strings_;
  std::string name_;
};

}  // namespace vivace::lite
