#pragma once

#include <optional>

#include "formats/protobuf.h"
#include "vivace/tensor.h"

namespace vivace {

// TensorFlow's encodings of types, shapes and tensors. These throw FormatError, and
// UnsupportedError for a type that vivace lacks.

// A value of the enum DataType. A reference or a quantized type reads as the plain type.
DType DTypeOfProto(int64_t code);
int DataTypeOf(DType dtype);
std::string_view DataTypeName(int64_t code);  // Such as "DT_FLOAT".
// The field of a TensorProto that lists values of this type.
int ListFieldOf(DType dtype);

// A TensorShapeProto, with -1 for a size that is open. Nothing if the rank is open.
std::optional<Shape> ShapeOfProto(Proto shape);

// A TensorProto may list fewer values than its shape holds; the last, or zero, then fills the rest.
struct ListedTensor {
  Shape shape;
  Tensor values;  // A vector, no longer than the shape holds.
};
ListedTensor ReadTensorProto(Proto tensor);

}  // namespace vivace
