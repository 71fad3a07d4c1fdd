#include "runtime/idle_streams.h"

#include <mutex>
#include <unordered_set>

#include "base/fork.h"
#include "base/reclaim.h"
#include "runtime/stream_pool.h"

namespace vivace::idle_streams {
namespace {

using Idle = StreamPool::Idle;
using Time = HighWater::Time;

constexpr Time kSweepInterval = std::chrono::seconds(1);
constexpr Time kNever{};

constinit std::atomic<Time> next_sweep = kNever;

// The process's pools, locked for as long as this lives.
class Pools {
 public:
  std::unordered_set<StreamPool*>& all() const { return all_; }

 private:
  // Never destroyed, since a model may outlive static destructors.
  static std::unordered_set<StreamPool*>& Instance() {
    static auto* const pools = new std::unordered_set<StreamPool*>;
    return *pools;
  }

  static inline constinit std::mutex mutex_;
  const NoFork no_fork_;
  std::unordered_set<StreamPool*>& all_ = Instance();
  const std::lock_guard<std::mutex> lock_{mutex_};
};

void ReleaseAll() {
  const Pools pools;
  for (StreamPool* pool : pools.all()) pool->Release([](Idle) { return true; });
}

void ScheduleSweep() {
  if (Time none = kNever; next_sweep.load() == none)
    next_sweep.compare_exchange_strong(none, CoarseNow() + kSweepInterval);
}

void Sweep() {
  const Time now = CoarseNow();
  const Pools pools;
  for (StreamPool* pool : pools.all()) {
    pool->Release([&](Idle idle) {
      if (idle.borrower == 0) return false;
      ScheduleSweep();
      return now - idle.last_needed >= HighWater::kIdleTime;
    });
  }
}

struct ReleaseAtThreadExit {
  ~ReleaseAtThreadExit() {
    const uint64_t own = ThreadNumber();
    const Pools pools;
    for (StreamPool* pool : pools.all()) {
      int large = 0;
      pool->Release([&](Idle idle) {
        large += idle.borrower != 0 ? 1 : 0;
        return false;
      });
      if (large > 1) pool->Release([&](Idle idle) { return idle.borrower == own && --large > 0; });
    }
  }
};

}  // namespace

void Register(StreamPool& pool) {
  SetReclaimer(ReleaseAll);
  Pools().all().insert(&pool);
}

void Unregister(StreamPool& pool) noexcept { Pools().all().erase(&pool); }

void AfterLoan(bool holds_much) noexcept {
  if (holds_much) {
    thread_local const ReleaseAtThreadExit at_exit;
    ScheduleSweep();
  }
  Time due = next_sweep.load(std::memory_order_relaxed);
  if (due != kNever && CoarseNow() >= due && next_sweep.compare_exchange_strong(due, kNever))
    Sweep();
}

}  // namespace vivace::idle_streams
