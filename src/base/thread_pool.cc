#include "base/thread_pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <exception>
#include <memory>
#include <thread>

#include "base/cpu_quota.h"
#include "base/memory.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

// Long enough to bridge the gap between the steps of a model or two calls in a loop, since waking a
// sleeping thread takes tens of microseconds; short enough not to eat a container's quota.
constexpr auto kSpinTime = std::chrono::microseconds(100);

#if defined(__x86_64__)
void Pause() { __builtin_ia32_pause(); }
uint64_t FloatMode() { return __builtin_ia32_stmxcsr(); }
void SetFloatMode(uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode)); }
#else
void Pause() { asm volatile("yield"); }
uint64_t FloatMode() {
  uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void SetFloatMode(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#endif

// A number that threads can wait on: by spinning at first, then asleep.
class alignas(kAlignment) Signal {
 public:
  std::atomic<uint32_t> value = 0;

  void AwaitChangeFrom(uint32_t old) {
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    do {
      for (int i = 0; i < 32; ++i) {
        if (value.load() != old) return;
        Pause();
      }
    } while (std::chrono::steady_clock::now() < deadline);
    ++sleepers_;
    while (value.load() == old) Futex(FUTEX_WAIT_PRIVATE, old);
    --sleepers_;
  }

  // Call after changing `value`.
  void Wake(int count) {
    if (sleepers_.load() > 0) Futex(FUTEX_WAKE_PRIVATE, static_cast<uint32_t>(count));
  }

 private:
  void Futex(int operation, uint32_t argument) {
    syscall(SYS_futex, &value, operation, argument, nullptr, nullptr, 0);
  }

  std::atomic<int> sleepers_ = 0;
};

using Task = FunctionRef<void(int64_t, int)>;

struct Job {
  Task run;
  int64_t tasks;
  int threads;
  uint64_t float_mode = FloatMode();
  std::atomic<int64_t> next_task = 0;
  std::atomic<int> next_worker = 1;
  std::atomic<bool> failed = false;
  std::exception_ptr failure = nullptr;

  void Work(int worker) noexcept {
    try {
      for (int64_t task = next_task++; task < tasks; task = next_task++) {
        run(task, worker);
        Watch::Check();
      }
    } catch (...) {
      next_task = tasks;
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
};

// Never destroyed: its threads are detached, and may outlive static destructors.
class Pool {
 public:
  // Returns false, having done nothing, if another job has the pool.
  bool TryRun(Job& job) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    StartWorkers(job.threads - 1);
    job_ = &job;
    ++generation_.value;
    generation_.Wake(job.threads - 1);
    job.Work(0);
    // Only workers that have entered the job are waited for. One still waking up finds it gone.
    job_ = nullptr;
    while (const uint32_t count = inside_.value.load()) inside_.AwaitChangeFrom(count);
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
        std::thread([this, seen = generation_.value.load()] { Serve(seen); }).detach();
      }
    } catch (const std::exception&) {
      capacity_ = workers_;  // The system gives no more threads: do with these.
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  [[noreturn]] void Serve(uint32_t seen) {
    pthread_setname_np(pthread_self(), "vivace");
    while (true) {
      generation_.AwaitChangeFrom(seen);
      seen = generation_.value.load();
      ++inside_.value;
      if (Job* job = job_.load()) {
        if (const int worker = job->next_worker++; worker < job->threads) {
          SetFloatMode(job->float_mode);
          job->Work(worker);
        }
      }
      --inside_.value;
      inside_.Wake(1);
    }
  }

  Signal generation_;
  Signal inside_;
  std::atomic<Job*> job_ = nullptr;
  std::atomic<bool> busy_ = false;
  int workers_ = 0;
  int capacity_ = UsableCpus() - 1;
};

std::atomic<Pool*> shared_pool = nullptr;

Pool& SharedPool() {
  Pool* pool = shared_pool.load(std::memory_order_acquire);
  if (pool != nullptr) return *pool;
  // A forked child has none of the parent's threads, so it abandons their pool.
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { shared_pool = nullptr; });
  auto fresh = std::make_unique<Pool>();
  return shared_pool.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
}

}  // namespace

void ParallelFor(int threads, int64_t tasks, Task run) {
  if (threads > 1 && tasks > 1) {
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
