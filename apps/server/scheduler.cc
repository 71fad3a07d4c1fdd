#include "server/scheduler.h"

#include <algorithm>

namespace vivace::server {
namespace {

// How often waiting jobs are searched for those that nobody wants any more.
constexpr std::chrono::milliseconds kSweep(20);

}  // namespace

Scheduler::Scheduler(int workers, int64_t max_waiting)
    : workers_(workers), max_waiting_(max_waiting) {
  for (int i = 0; i < workers; ++i) threads_.emplace_back([this] { Serve(); });
  timer_ = std::thread([this] { KeepTime(); });
}

Scheduler::~Scheduler() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  alarm_moved_.notify_one();
  work_is_ready_.notify_all();
  timer_.join();
  for (std::thread& thread : threads_) thread.join();
}

void Scheduler::Post(Job job, Task task) {
  if (!Enqueue(job, task))
    job.Fail({Code::kUnavailable, "The queue of requests is full. Try again."});
}

// Takes `job` and `task` only if there is room.
bool Scheduler::Enqueue(Job& job, Task& task) {
  const BatchingConfig* batching =
      !task && job.servable->batching() ? &*job.servable->batching() : nullptr;
  const int64_t rows = batching != nullptr ? BatchRows(job) : 0;
  const std::lock_guard lock(mutex_);
  Queue& queue = queues_[job.servable ? job.servable->name() : ""];
  if (queue.waiting >= max_waiting_) return false;

  auto batch = queue.works.end();
  if (rows > 0) {
    const auto alike = [&](const Work& work) {
      return work.rows > 0 && CanShareBatch(work.jobs[0], job);
    };
    batch = std::ranges::find_if(queue.works, [&](const Work& work) {
      return alike(work) && work.rows + rows <= batching->max_rows;
    });
    if (batch == queue.works.end() &&
        std::ranges::count_if(queue.works, alike) >= batching->max_waiting_batches) {
      return false;
    }
  }
  const Clock::time_point now = Clock::now();
  if (batch == queue.works.end()) {
    batch = queue.works.insert(
        batch, {.task = std::move(task), .due = rows > 0 ? now + batching->timeout : now});
  }
  batch->rows += rows;
  if (rows > 0 && batch->rows >= batching->max_rows) batch->due = std::min(batch->due, now);
  batch->jobs.push_back(std::move(job));
  ++queue.waiting;

  const Clock::time_point alarm =
      batch->due > now ? std::min(batch->due, now + kSweep) : now + kSweep;
  Dispatch(0);
  if (queue.waiting > 0 && alarm < alarm_) {
    alarm_ = alarm;
    alarm_moved_.notify_one();
  }
  return true;
}

// Starts all the work that may start. So many threads are about to look for it without being woken.
void Scheduler::Dispatch(int free_threads) {
  const Clock::time_point now = Clock::now();
  std::erase_if(queues_, [](const auto& entry) {
    return entry.second.waiting == 0 && entry.second.running == 0;
  });
  while (!queues_.empty()) {
    const int share = std::max(workers_ / static_cast<int>(queues_.size()), 1);
    auto neediest = queues_.end();
    std::list<Work>::iterator next;
    for (auto entry = queues_.begin(); entry != queues_.end(); ++entry) {
      Queue& queue = entry->second;
      if (running_ >= workers_ && queue.running >= share) continue;
      if (neediest != queues_.end() && queue.running >= neediest->second.running) continue;
      const auto work = std::ranges::find_if(queue.works, [&](auto& w) { return w.due <= now; });
      if (work == queue.works.end()) continue;
      // The calls of a model with state take turns, so a second thread would only wait.
      const Servable* servable = work->jobs[0].servable.get();
      if (queue.running > 0 && servable != nullptr && servable->has_state()) continue;
      neediest = entry;
      next = work;
    }
    if (neediest == queues_.end()) return;

    Queue& queue = neediest->second;
    queue.waiting -= std::ssize(next->jobs);
    ++queue.running;
    ready_.emplace_back(neediest, std::move(*next));
    queue.works.erase(next);
    if (++running_ > std::ssize(threads_)) {
      AddWorker();
    } else if (free_threads-- <= 0) {
      work_is_ready_.notify_one();
    }
  }
}

void Scheduler::AddWorker() try {
  threads_.emplace_back([this] { Serve(); });
} catch (const std::system_error& error) {
  Log("A request must wait, since no thread can be started: {}", error.what());
}

void Scheduler::Serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    work_is_ready_.wait(lock, [&] { return stopping_ || !ready_.empty(); });
    if (ready_.empty()) return;
    auto [queue, work] = std::move(ready_.front());
    ready_.pop_front();
    lock.unlock();
    work.task ? work.task(std::move(work.jobs[0])) : RunBatch(work.jobs);
    work = {};
    lock.lock();
    --queue->second.running;
    --running_;
    Dispatch(1);
  }
}

// Starts batches that have waited long enough, and fails the jobs that nobody wants.
void Scheduler::KeepTime() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (const Clock::time_point alarm = alarm_; Clock::now() < alarm) {
      // Built for an older glibc, a wait turns its end into wall time, where the latest overflows.
      alarm_moved_.wait_until(lock, std::min(alarm, Clock::now() + std::chrono::hours(1)));
      continue;
    }
    const Clock::time_point now = Clock::now();
    std::vector<Job> unwanted = TakeUnwanted();
    Dispatch(0);
    alarm_ = Clock::time_point::max();
    for (const auto& [name, queue] : queues_) {
      for (const Work& work : queue.works) {
        alarm_ = std::min({alarm_, now + kSweep, work.due > now ? work.due : alarm_});
      }
    }
    lock.unlock();
    for (const Job& job : std::exchange(unwanted, {})) {
      job.Fail(job.IsAbandoned() ? Status{Code::kCancelled, "The client has gone."}
                                 : Status{Code::kDeadlineExceeded, kTimedOutWaiting});
    }
    lock.lock();
  }
}

std::vector<Job> Scheduler::TakeUnwanted() {
  const Clock::time_point now = Clock::now();
  std::vector<Job> unwanted;
  for (auto& [name, queue] : queues_) {
    for (Work& work : queue.works) {
      for (auto job = work.jobs.begin(); job != work.jobs.end();) {
        if (now < job->deadline && !job->IsAbandoned()) {
          ++job;
          continue;
        }
        if (work.rows > 0) work.rows -= BatchRows(*job);
        --queue.waiting;
        unwanted.push_back(std::move(*job));
        job = work.jobs.erase(job);
      }
    }
    queue.works.remove_if([](const Work& work) { return work.jobs.empty(); });
  }
  return unwanted;
}

}  // namespace vivace::server
