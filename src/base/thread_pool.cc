#include "base/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <exception>
#include <memory>
#include <thread>
#include <vector>

#include "base/cpu_quota.h"
#include "base/worker_slot.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

#if defined(__x86_64__)
uint64_t FloatMode() { return __builtin_ia32_stmxcsr(); }
void SetFloatMode(uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode)); }
#else
uint64_t FloatMode() {
  uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void SetFloatMode(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#endif

using Task = FunctionRef<void(int64_t, int)>;

struct alignas(kAlignment) Job {
  Task run;
  int64_t tasks;
  int threads;
  WorkerSlot* slots = nullptr;
  uint64_t float_mode = FloatMode();
  std::atomic<bool> failed = false;
  std::exception_ptr failure = nullptr;

  void Work(int worker) noexcept {
    try {
      for (int i = 0; i < threads; ++i) {
        WorkerSlot& slot = slots[worker + i - (worker + i < threads ? 0 : threads)];
        for (int64_t task = slot.TakeTask(i == 0); task >= 0; task = slot.TakeTask(i == 0)) {
          if (failed.load(std::memory_order_relaxed)) return;
          run(task, worker);
          Watch::Check();
        }
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
};

// Each thread keeps its slot, so that from step to step it gets the same part of a tensor, or of
// the weights, which its cache still holds. The caller has the first.
//
// Never destroyed: its threads are detached, and may outlive static destructors.
class Pool {
 public:
  // Returns false, having done nothing, if another job has the pool.
  bool TryRun(Job& job) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    StartWorkers(job.threads - 1);
    job.threads = std::min(job.threads, workers_ + 1);
    job.slots = slots_.data();
    for (int i = 0; i < job.threads; ++i) {
      slots_[i].SetTasks(job.tasks * i / job.threads, job.tasks * (i + 1) / job.threads);
    }
    uint32_t sleepers = 0;
    for (int i = 1; i < job.threads; ++i) {
      if (slots_[i].Offer(&job)) sleepers |= WorkerSlot::Futex::BitOf(i);
    }
    if (sleepers != 0) futex_.WakeUp(sleepers);
    job.Work(0);
    for (int i = 1; i < job.threads; ++i) slots_[i].Close();
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  void StartWorkers(int wanted) noexcept {
    if (workers_ >= std::min(wanted, capacity_)) return;
    // Workers inherit this mask, which leaves signals to the program's own threads.
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    try {
      for (; workers_ < std::min(wanted, capacity_); ++workers_) {
        std::thread(&Pool::Serve, this, workers_ + 1).detach();
      }
    } catch (const std::exception&) {
      capacity_ = workers_;  // The system gives no more threads: do with these.
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  [[noreturn]] void Serve(int worker) {
    pthread_setname_np(pthread_self(), "vivace");
    WorkerSlot& slot = slots_[worker];
    while (true) {
      Job& job = *static_cast<Job*>(slot.AwaitJob(futex_, WorkerSlot::Futex::BitOf(worker)));
      SetFloatMode(job.float_mode);
      job.Work(worker);
      slot.Leave();
    }
  }

  WorkerSlot::Futex futex_;
  std::atomic<bool> busy_ = false;
  int workers_ = 0;
  int capacity_ = UsableCpus() - 1;
  std::vector<WorkerSlot> slots_ = std::vector<WorkerSlot>(capacity_ + 1);
};

std::atomic<Pool*> shared_pool = nullptr;

// A forked child has none of the parent's threads, so it abandons their pool.
[[maybe_unused]] const int kRegistered =
    pthread_atfork(nullptr, nullptr, [] { shared_pool = nullptr; });

Pool& SharedPool() {
  Pool* pool = shared_pool.load(std::memory_order_acquire);
  if (pool != nullptr) return *pool;
  auto fresh = std::make_unique<Pool>();
  return shared_pool.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
}

}  // namespace

void ParallelFor(int threads, int64_t tasks, Task run) {
  if (threads > 1 && tasks > 1 && tasks <= WorkerSlot::kMostTasks) {
    Job job{run, tasks, static_cast<int>(std::min<int64_t>(threads, tasks))};
    if (SharedPool().TryRun(job)) {
      if (job.failure) std::rethrow_exception(job.failure);
      return;
    }
  }
  for (int64_t task = 0; task < tasks; ++task) {
    if (task > 0) Watch::Check();
    run(task, 0);
  }
}

}  // namespace vivace
