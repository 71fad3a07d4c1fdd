#pragma once

#include <vector>

#include "server/job.h"

namespace vivace::server {

// Collects the quick jobs that one I/O thread reads in one turn of its loop, and runs like ones as
// a batch, which costs less for each row. No job waits for one that has not yet arrived.
class Merger {
 public:
  // Whether the job's answer is proved not to depend on the rows beside it.
  static bool Takes(const Job& job);

  void Add(Job job);
  bool empty() const { return batches_.empty(); }
  void Run();  // Responds to all that are left.

 private:
  std::vector<std::vector<Job>> batches_;
};

}  // namespace vivace::server
