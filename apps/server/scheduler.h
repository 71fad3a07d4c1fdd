#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "server/merger.h"

namespace vivace::server {

// Decides where work runs: quick jobs on the calling I/O thread, and the rest on workers, in
// batches if their model asks for that. Thread-safe.
class Scheduler {
 public:
  Scheduler(int workers, int64_t max_waiting);
  ~Scheduler();  // Finishes what is waiting.

  // A full queue or a missed deadline fails the job. A quick one may be left in `merger`.
  void Submit(Job job, Merger* merger);

  // Runs `task`, which must not throw, on a worker. If the queue is full, tells `respond` instead.
  void Post(std::function<void()> task, const Respond& respond);

 private:
  // A task, or the jobs of one batch.
  struct Work {
    std::function<void()> task;
    std::vector<Job> jobs;
    int64_t rows = 0;       // 0 unless more jobs may join.
    Clock::time_point due;  // Until then it waits for them.
  };

  bool Enqueue(Job& job);
  void Serve();
  static void Do(Work work);

  const int64_t max_waiting_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::list<Work> queue_;
  int64_t waiting_ = 0;  // Tasks and jobs.
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace vivace::server
