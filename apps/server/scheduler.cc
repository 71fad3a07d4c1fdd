#include "server/scheduler.h"

#include <algorithm>

namespace vivace::server {
namespace {

Status QueueFull() { return {Code::kUnavailable, "The queue of requests is full. Try again."}; }

}  // namespace

Scheduler::Scheduler(int workers, int64_t max_waiting) : max_waiting_(max_waiting) {
  for (int i = 0; i < workers; ++i) workers_.emplace_back([this] { Serve(); });
}

Scheduler::~Scheduler() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void Scheduler::Submit(Job job, Merger* merger) {
  // Undeclared shapes may need a second model to be loaded.
  const Method& method = *job.method;
  if (!job.servable->batching() && method.pace.IsQuick(job.inputs) && method.Declares(job.inputs)) {
    merger != nullptr&& Merger::Takes(job) ? merger->Add(std::move(job)) : job.Run();
  } else if (Enqueue(job)) {
    wake_.notify_one();
  } else {
    job.Fail(QueueFull());
  }
}

void Scheduler::Post(std::function<void()> task, const Respond& respond) {
  std::unique_lock lock(mutex_);
  const bool full = waiting_ >= max_waiting_;
  if (!full) {
    queue_.push_back({.task = std::move(task), .due = Clock::now()});
    ++waiting_;
  }
  lock.unlock();
  full ? respond(QueueFull(), {}) : wake_.notify_one();
}

// Takes `job` only if there is room.
bool Scheduler::Enqueue(Job& job) {
  const std::optional<BatchingConfig>& batching = job.servable->batching();
  const int64_t rows = batching ? BatchRows(job) : 0;
  const std::lock_guard lock(mutex_);
  if (waiting_ >= max_waiting_) return false;

  auto batch = queue_.end();
  if (rows > 0) {
    const auto alike = [&](const Work& work) {
      return work.rows > 0 && CanShareBatch(work.jobs[0], job);
    };
    batch = std::ranges::find_if(queue_, [&](const Work& work) {
      return alike(work) && work.rows + rows <= batching->max_rows;
    });
    if (batch == queue_.end() &&
        std::ranges::count_if(queue_, alike) >= batching->max_waiting_batches) {
      return false;
    }
  }
  const Clock::time_point now = Clock::now();
  if (batch == queue_.end()) {
    batch = queue_.insert(batch, {.due = rows > 0 ? now + batching->timeout : now});
  }
  batch->rows += rows;
  if (rows > 0 && batch->rows >= batching->max_rows) batch->due = std::min(batch->due, now);
  batch->jobs.push_back(std::move(job));
  ++waiting_;
  return true;
}

void Scheduler::Serve() {
  std::unique_lock lock(mutex_);
  while (!stopping_ || !queue_.empty()) {
    const auto next = std::ranges::min_element(queue_, {}, &Work::due);
    if (next == queue_.end()) {
      wake_.wait(lock);
    } else if (const Clock::time_point due = next->due; due > Clock::now() && !stopping_) {
      wake_.wait_until(lock, due);
    } else {
      Work work = std::move(*next);
      queue_.erase(next);
      waiting_ -= work.task ? 1 : std::ssize(work.jobs);
      if (!queue_.empty()) wake_.notify_one();  // Someone must watch the time for the rest.
      lock.unlock();
      Do(std::move(work));
      lock.lock();
    }
  }
}

void Scheduler::Do(Work work) {
  if (work.task) return work.task();
  std::vector<Job> timely;
  for (Job& job : work.jobs) {
    if (Clock::now() < job.deadline) {
      timely.push_back(std::move(job));
    } else {
      job.Fail({Code::kDeadlineExceeded, "The request timed out while it waited for its turn."});
    }
  }
  RunBatch(timely);
}

}  // namespace vivace::server
