#include "base/worker_slot.h"

#include <chrono>

#include "base/futex.h"

namespace vivace {
namespace {

// Long enough to bridge the gap between the steps of a model or two calls in a loop, since waking a
// sleeping thread takes tens of microseconds; short enough not to eat a container's quota.
constexpr auto kSpinTime = std::chrono::microseconds(100);

// A job's tasks refer to the variables of its callers, which lie above it on the stack.
constexpr size_t kJobBytes = 12 * kAlignment;

void Pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

// Returns whether `done` became true in time.
template <typename Condition>
bool SpinUntil(const Condition& done) {
  if (done()) return true;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 32; ++i) {
      if (done()) return true;
      Pause();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

}  // namespace

void WorkerSlot::Futex::WakeUp(uint32_t bits) {
  ++epoch;
  FutexWake(epoch, bits);
}

bool WorkerSlot::Offer(void* job) {
  job_.store(job, std::memory_order_relaxed);
  return state_.exchange(kOffered) == kAsleep;
}

void WorkerSlot::Close() {
  if (state_.load() == kOffered && Change(kOffered, kIdle)) return;
  if (SpinUntil([&] { return state_.load() != kWorking; }) || !Change(kWorking, kAwaited)) return;
  while (state_.load() == kAwaited) FutexWait(state_, kAwaited);
}

void* WorkerSlot::AwaitJob(Futex& futex, uint32_t bit) {
  while (true) {
    if (SpinUntil([&] { return state_.load() == kOffered; })) {
      // Fetched together, these lines cost one wait rather than one each.
      const auto* job = static_cast<const char*>(job_.load(std::memory_order_relaxed));
      for (size_t i = 0; i < kJobBytes; i += kAlignment) __builtin_prefetch(job + i);
      if (Change(kOffered, kWorking)) return job_.load(std::memory_order_relaxed);
    } else if (Change(kIdle, kAsleep)) {
      for (uint32_t epoch = futex.epoch; state_.load() == kAsleep; epoch = futex.epoch) {
        FutexWait(futex.epoch, epoch, bit);
      }
    }
  }
}

void WorkerSlot::Leave() {
  if (state_.exchange(kIdle) == kAwaited) FutexWake(state_);
}

}  // namespace vivace
