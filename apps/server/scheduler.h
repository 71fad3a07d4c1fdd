#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "server/job.h"

namespace vivace::server {

// Runs jobs on worker threads, in batches if their model asks for that. Thread-safe.
//
// Each model has a queue. One that is alone may use all the workers. A call cannot be set aside
// once it runs, so a model that finds them taken gets further threads, up to an equal share and at
// least one, and the operating system divides the CPUs until the others are back within theirs.
//
// A job fails if its queue is full, or if its deadline passes or its client goes while it waits.
class Scheduler {
 public:
  using Task = std::function<void(Job job)>;  // Must see that the job is answered, and not throw.

  Scheduler(int workers, int64_t max_waiting);
  ~Scheduler();  // Every job must have been answered.

  void Submit(Job job) { Post(std::move(job), nullptr); }
  // Hands the job to `task` on a worker. Those with no servable share one queue.
  void Post(Job job, Task task);

 private:
  // One job and its task, or the jobs of one batch.
  struct Work {
    Task task;
    std::vector<Job> jobs;
    int64_t rows = 0;       // 0 unless more jobs may join.
    Clock::time_point due;  // Until then it waits for them.
  };
  struct Queue {
    std::list<Work> works;
    int64_t waiting = 0;  // Jobs.
    int running = 0;      // Works.
  };
  using Queues = std::map<std::string, Queue>;

  bool Enqueue(Job& job, Task& task);
  void Dispatch(int free_threads);
  void AddWorker();
  void Serve();
  void KeepTime();
  std::vector<Job> TakeUnwanted();

  const int workers_;
  const int64_t max_waiting_;
  std::mutex mutex_;
  Queues queues_;  // Of the models that have work.
  int running_ = 0;
  bool stopping_ = false;

  std::list<std::pair<Queues::iterator, Work>> ready_;  // Counted as running.
  std::condition_variable work_is_ready_;
  std::vector<std::thread> threads_;

  Clock::time_point alarm_ = Clock::time_point::max();  // When the timer next looks.
  std::condition_variable alarm_moved_;
  std::thread timer_;
};

}  // namespace vivace::server
