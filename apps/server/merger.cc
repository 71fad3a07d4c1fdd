#include "server/merger.h"

#include <algorithm>

namespace vivace::server {
namespace {

// A larger batch is hardly cheaper for each row, and keeps its first client waiting longer.
constexpr size_t kMostJobs = 32;

}  // namespace

bool Merger::Takes(const Job& job) { return job.method->merges && BatchRows(job) > 0; }

void Merger::Add(Job job) {
  auto batch = std::ranges::find_if(
      batches_, [&](const std::vector<Job>& jobs) { return CanShareBatch(jobs[0], job); });
  if (batch == batches_.end()) {
    batch = batches_.emplace(batch);
    batch->reserve(kMostJobs);
  }
  batch->push_back(std::move(job));
  if (batch->size() < kMostJobs) return;
  RunBatch(*batch);
  batches_.erase(batch);
}

void Merger::Run() {
  for (const std::vector<Job>& batch : batches_) RunBatch(batch);
  batches_.clear();
}

}  // namespace vivace::server
