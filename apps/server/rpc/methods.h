#pragma once

#include <string_view>

#include "server/service.h"

namespace vivace::server {

// One unary gRPC call. Its views stay valid until it is answered.
struct RpcCall {
  std::string_view method;  // Such as "/tensorflow.serving.PredictionService/Predict".
  std::string_view request;
  Clock::time_point deadline;
  Respond respond;
  const std::atomic<bool>* abandoned;  // Set once the client has gone.
  std::function<bool()> is_trusted;    // Whether it is local, or has a verified certificate.
};

// TensorFlow Serving's PredictionService and ModelService.
void HandleRpc(Service& service, const RpcCall& call);

}  // namespace vivace::server
