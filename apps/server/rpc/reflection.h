#pragma once

#include <string>
#include <string_view>

#include "formats/protobuf.h"

namespace vivace::server {

// gRPC's reflection service, which tells tools such as grpcurl what the messages are.

bool IsReflection(std::string_view method);

// Answers one ServerReflectionRequest of a stream. Throws FormatError and StatusError.
std::string AnswerReflection(Proto request);

}  // namespace vivace::server
