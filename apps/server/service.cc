#include "server/service.h"

#include <algorithm>

#include "base/cpu_quota.h"

namespace vivace::server {

// There are two workers at least, so that one long call does not hold up all the others.
Service::Service(const Options& given)
    : options(given),
      budget(given.max_held_bytes > 0 ? given.max_held_bytes : 10 * given.max_body_bytes),
      manager(given),
      scheduler(std::max(UsableCpus(), 2), given.max_queued_requests) {}

void Service::Start(Job job, FunctionRef<void(Job&)> decode, Merger* merger) {
  try {
    decode(job);
  } catch (const std::exception&) {
    return job.Fail(CurrentStatus());
  }
  if (!job.share.Resize(budget, BytesOf(job.inputs))) return job.Fail(Budget::Spent());
  scheduler.Submit(std::move(job), merger);
}

bool Service::IsReady() const {
  return !draining && manager.catalog()->Has(VersionState::kAvailable);
}

void RespondWith(const Respond& respond, FunctionRef<std::string()> make) {
  Status status;
  std::string body;
  try {
    body = make();
  } catch (const std::exception&) {
    status = CurrentStatus();
  }
  respond(status, std::move(body));
}

}  // namespace vivace::server
