#pragma once

#include <optional>
#include <string>

#include "formats/tensor_proto.h"
#include "server/message.h"
#include "vivace/signature.h"
#include "vivace/tensor.h"

namespace vivace::server {

Message ShapeProtoOf(const std::optional<Shape>& shape);

// With `as_content`, numbers are written as raw bytes rather than listed.
Message TensorProtoOf(const TensorView& tensor, bool as_content);

// A short list of values is filled up, if that makes no more than `max_bytes`.
Tensor TensorOfProto(Proto tensor, int64_t max_bytes);

}  // namespace vivace::server
