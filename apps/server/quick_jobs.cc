#include "server/quick_jobs.h"

#include <algorithm>

namespace vivace::server {
namespace {

// A larger batch is hardly cheaper for each row, and keeps its first client waiting longer.
constexpr size_t kMostJobs = 32;
// Enough for that many quick jobs.
constexpr std::chrono::milliseconds kSlice(10);
// Larger results take longer than that to write as JSON.
constexpr int64_t kMostOutputBytes = 256 << 10;

}  // namespace

bool IsQuick(const Job& job) {
  // Undeclared shapes may need a second model to be loaded.
  const Method& method = *job.method;
  return method.may_be_quick && method.pace.IsQuick(job.inputs) && method.Declares(job.inputs);
}

void RunQuickly(std::span<Job> jobs, Scheduler& scheduler) {
  const Clock::time_point start = Clock::now();
  const std::optional<std::vector<Tensor>> outputs = TryBatch(jobs, start + kSlice);
  const bool done = outputs && BytesOf(*outputs) <= kMostOutputBytes;
  if (done) FinishBatch(jobs, *outputs);
  jobs[0].method->pace.Record(jobs[0].inputs, (Clock::now() - start) / std::ssize(jobs));
  if (done) return;
  for (Job& job : jobs) scheduler.Submit(std::move(job));
}

bool Merger::Takes(const Job& job) {
  const std::optional<BatchingConfig>& batching = job.servable->batching();
  return batching && batching->timeout.count() == 0 && BatchRows(job) > 0;
}

void Merger::Add(Job job) {
  const int64_t rows = BatchRows(job);
  auto batch = std::ranges::find_if(batches_, [&](const Batch& other) {
    return CanShareBatch(other.jobs[0], job) &&
           other.rows + rows <= job.servable->batching()->max_rows;
  });
  if (batch == batches_.end()) {
    batch = batches_.emplace(batch);
    batch->jobs.reserve(kMostJobs);
  }
  batch->jobs.push_back(std::move(job));
  batch->rows += rows;
  if (batch->jobs.size() < kMostJobs) return;
  RunQuickly(batch->jobs, scheduler_);
  batches_.erase(batch);
}

void Merger::Run() {
  for (Batch& batch : batches_) RunQuickly(batch.jobs, scheduler_);
  batches_.clear();
}

}  // namespace vivace::server
