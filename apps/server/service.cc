#include "server/service.h"

#include <algorithm>

#include "base/cpu_quota.h"

namespace vivace::server {

// There are two workers at least, so that one long call does not hold up all the others.
Service::Service(const Options& given)
    : options(given),
      budget(given.max_held_bytes > 0 ? given.max_held_bytes : 10 * given.max_body_bytes),
      manager(given),
      scheduler(std::max(UsableCpus(), 2), given.max_queued_requests),
      io_thread_options_(given) {
  io_thread_options_.max_body_bytes = std::min<int64_t>(given.max_body_bytes, kLargeRequest);
}

void Service::Start(Job job, bool is_large, Decode decode, Merger* merger) {
  if (!is_large) {
    const Status status = StatusOf([&] { decode(job, io_thread_options_); });
    if (status.ok()) return Run(std::move(job), merger);
    // A small request may stand for a large input, as a tensor with a short list of values does.
    if (status.code != Code::kResourceExhausted) return job.Fail(status);
  }
  scheduler.Post(std::move(job), [this, decode = std::move(decode)](Job posted) {
    const Status status = StatusOf([&] { decode(posted, options); });
    status.ok() ? Run(std::move(posted), nullptr) : posted.Fail(status);
  });
}

void Service::Run(Job job, Merger* merger) {
  if (!job.share.Resize(budget, BytesOf(job.inputs))) return job.Fail(Budget::Spent());
  const bool quick = IsQuick(job);
  if (quick && !job.servable->batching()) {
    RunQuickly({&job, 1}, scheduler);
  } else if (quick && merger != nullptr && Merger::Takes(job)) {
    merger->Add(std::move(job));
  } else {
    scheduler.Submit(std::move(job));
  }
}

void RespondWith(const Respond& respond, FunctionRef<std::string()> make) {
  std::string body;
  const Status status = StatusOf([&] { body = make(); });
  respond(status, std::move(body));
}

}  // namespace vivace::server
