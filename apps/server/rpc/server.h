#pragma once

#include <memory>

#include "server/service.h"

namespace vivace::server {

// Serves the methods of methods.h, and gRPC's health and reflection services.
class RpcServer {
 public:
  explicit RpcServer(Service& service);  // Throws if it cannot listen.
  ~RpcServer();                          // Stops accepting, and finishes the calls that it has.

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace vivace::server
