#pragma once

#include <span>
#include <vector>

#include "server/scheduler.h"

namespace vivace::server {

// Jobs that are over sooner than a worker could be woken, and so run on the I/O thread.

// Whether the job is expected to be one.
bool IsQuick(const Job& job);

// Runs them on this thread, as one batch. If that fails or is not over within a few milliseconds,
// they start again on workers.
void RunQuickly(std::span<Job> jobs, Scheduler& scheduler);

// Under --enable_batching: collects the quick jobs that one I/O thread reads in one turn of its
// loop, and runs like ones as a batch. No job waits for one that has not yet arrived.
class Merger {
 public:
  explicit Merger(Scheduler& scheduler) : scheduler_(scheduler) {}

  // Whether a quick job's model is batched with no timeout, and the job can be in a batch.
  static bool Takes(const Job& job);

  void Add(Job job);
  bool empty() const { return batches_.empty(); }
  void Run();  // All that are left.

 private:
  struct Batch {
    std::vector<Job> jobs;
    int64_t rows = 0;
  };

  Scheduler& scheduler_;
  std::vector<Batch> batches_;
};

}  // namespace vivace::server
