#include "base/fork.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <chrono>
#include <random>
#include <thread>

#include "base/memory.h"

namespace vivace {
namespace {

// How many threads are within a NoFork. They count in different cache lines, so as not to contend.
struct alignas(kAlignment) Stripe {
  std::atomic<int> threads = 0;
};
constinit std::array<Stripe, 64> stripes;
constinit std::atomic<int> forks_under_way = 0;
constinit thread_local int depth = 0;

constinit std::atomic<uint64_t> last_number = 0;
// Of the last fork. They are written while the child has one thread.
constinit uint64_t last_number_at_fork = 0;
constinit uint64_t survivor = 0;

constinit std::atomic<uint64_t> entropy = 0;  // 0 until it is first asked for.

std::atomic<int>& OwnStripe() { return stripes[ThreadNumber() % stripes.size()].threads; }

void AwaitZero(const std::atomic<int>& count) {
  while (count != 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
}

void BeforeFork() {
  ++depth;  // Other libraries' handlers run on this thread, and must not wait for it.
  ++forks_under_way;
  for (const Stripe& stripe : stripes) AwaitZero(stripe.threads);
}

void InParent() {
  --forks_under_way;
  --depth;
}

void InChild() {
  entropy = 0;
  survivor = ThreadNumber();
  last_number_at_fork = last_number;
  for (Stripe& stripe : stripes) stripe.threads = 0;  // A thread may have been about to back off.
  forks_under_way = 0;
  --depth;
}

[[maybe_unused]] const int kRegistered = pthread_atfork(BeforeFork, InParent, InChild);

}  // namespace

void NoFork::Enter() noexcept {
  if (depth++ > 0) return;
  std::atomic<int>& own = OwnStripe();
  for (++own; forks_under_way != 0; ++own) {
    --own;
    AwaitZero(forks_under_way);
  }
}

void NoFork::Leave() noexcept {
  if (--depth == 0) OwnStripe().fetch_sub(1, std::memory_order_release);
}

uint64_t ThreadNumber() {
  constinit thread_local uint64_t number = 0;
  if (number == 0) number = ++last_number;
  return number;
}

bool LostInFork(uint64_t thread) { return thread <= last_number_at_fork && thread != survivor; }

uint64_t ProcessEntropy() {
  if (uint64_t unset = 0; entropy == unset) {
    std::random_device device;
    entropy.compare_exchange_strong(unset, std::uniform_int_distribution<uint64_t>(1)(device));
  }
  return entropy;
}

}  // namespace vivace
