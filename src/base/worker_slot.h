#pragma once

#include <atomic>
#include <cstdint>

#include "base/memory.h"

namespace vivace {

// Where the thread pool meets one of its threads: whether that has a job, and its run of tasks.
// Both are in one cache line, since a line takes a quarter of a microsecond to pass between cores
// that share no cache.
class alignas(kAlignment) WorkerSlot {
 public:
  static constexpr int64_t kMostTasks = INT32_MAX;

  void SetTasks(uint64_t first, uint64_t end) {
    tasks_.store(end << 32 | first, std::memory_order_relaxed);
  }
  // The slot's own thread takes tasks from the front, and others from the back. -1 if none is left.
  int64_t TakeTask(bool from_front) {
    uint64_t tasks = tasks_.load(std::memory_order_relaxed);
    while (true) {
      const auto first = static_cast<int64_t>(tasks & UINT32_MAX);
      const auto end = static_cast<int64_t>(tasks >> 32);
      if (first == end) return -1;
      const uint64_t rest = from_front ? tasks + 1 : tasks - (uint64_t{1} << 32);
      if (tasks_.compare_exchange_weak(tasks, rest, std::memory_order_relaxed)) {
        return from_front ? first : end - 1;
      }
    }
  }

  // What the sleeping threads of a pool wait on, so that one system call wakes any of them. Each
  // waits on one of 32 bits.
  struct alignas(kAlignment) Futex {
    static uint32_t BitOf(int slot) { return uint32_t{1} << slot % 32; }
    void WakeUp(uint32_t bits);
    std::atomic<uint32_t> epoch = 0;
  };

  // For the thread that has a job, which is on its stack. Offer tells whether the slot's thread is
  // asleep. Close withdraws an offer that is not yet taken up, or else waits for Leave.
  bool Offer(void* job);
  void Close();

  // For the slot's own thread.
  void* AwaitJob(Futex& futex, uint32_t bit);
  void Leave();

 private:
  enum State : uint32_t { kIdle, kAsleep, kOffered, kWorking, kAwaited };
  bool Change(uint32_t from, State to) { return state_.compare_exchange_strong(from, to); }

  std::atomic<uint32_t> state_ = kIdle;
  std::atomic<void*> job_ = nullptr;
  std::atomic<uint64_t> tasks_ = 0;
};

}  // namespace vivace
