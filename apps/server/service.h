#pragma once

#include <atomic>

#include "base/function_ref.h"
#include "server/models/manager.h"
#include "server/scheduler.h"

namespace vivace::server {

// A request of more bytes than this takes too long to decode on an I/O thread.
inline constexpr size_t kLargeRequest = 64 << 10;

// What REST and gRPC share.
struct Service {
  explicit Service(const Options& given);

  // Has `decode` fill in the job's servable, method, inputs and encoder, and then submits it.
  // Whatever `decode` throws becomes the response.
  void Start(Job job, FunctionRef<void(Job&)> decode, Merger* merger = nullptr);

  bool IsReady() const;

  const Options& options;
  Budget budget;
  Manager manager;
  Scheduler scheduler;
  std::atomic<bool> draining = false;
};

// Responds with the body that `make` returns, or with what it throws.
void RespondWith(const Respond& respond, FunctionRef<std::string()> make);

}  // namespace vivace::server
