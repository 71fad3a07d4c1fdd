#pragma once

#include "base/function_ref.h"
#include "server/models/manager.h"
#include "server/quick_jobs.h"

namespace vivace::server {

// A request of more bytes than this takes too long to decode on an I/O thread.
inline constexpr size_t kLargeRequest = 64 << 10;

// What REST and gRPC share.
class Service {
 public:
  // Fills in the method, inputs and encoder of a job, within the limits that `options` set.
  using Decode = std::function<void(Job& job, const Options& options)>;

  explicit Service(const Options& given);

  // On an I/O thread: decodes and runs a job that has its servable, there or on workers. Whatever
  // `decode` throws becomes the response. A quick job may be left in `merger`.
  void Start(Job job, bool is_large, Decode decode, Merger* merger = nullptr);

  const Options& options;
  Budget budget;
  Manager manager;
  Scheduler scheduler;

 private:
  void Run(Job job, Merger* merger);

  Options io_thread_options_;
};

// Responds with the body that `make` returns, or with what it throws.
void RespondWith(const Respond& respond, FunctionRef<std::string()> make);

}  // namespace vivace::server
