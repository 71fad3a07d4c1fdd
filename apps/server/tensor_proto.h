#pragma once

#include <optional>
#include <string>

#include "formats/protobuf.h"
#include "server/message.h"
#include "vivace/signature.h"
#include "vivace/tensor.h"

namespace vivace::server {

// TensorFlow's DataType for a dtype, and the name of one, such as "DT_FLOAT".
int DataTypeOf(DType dtype);
std::string_view DataTypeName(int64_t data_type);

Message ShapeProtoOf(const std::optional<Shape>& shape);

// With `as_content`, numbers are written as raw bytes rather than listed.
Message TensorProtoOf(const TensorView& tensor, bool as_content);

// A short list of values is filled up, if that makes no more than `max_bytes`.
Tensor TensorOfProto(Proto tensor, int64_t max_bytes);

}  // namespace vivace::server
