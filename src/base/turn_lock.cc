#include "base/turn_lock.h"

#include "base/fail.h"
#include "base/fork.h"
#include "base/futex.h"
#include "vivace/watch.h"

namespace vivace {

constexpr auto kLookInterval = std::chrono::milliseconds(5);

bool TurnLock::Lock() {
  if (TryLock()) return false;
  while (true) {
    awaited_ = 1;  // Also if this thread now gets it, as others may still be asleep.
    uint64_t owner = owner_;
    if (owner == ThreadNumber()) Fail<Error>("this thread is in the middle of another call of it");
    if (owner == 0 || LostInFork(owner)) {
      if (owner_.compare_exchange_strong(owner, ThreadNumber())) return owner != 0;
    } else {
      Watch::Check();
      FutexWaitFor(awaited_, 1, kLookInterval);
    }
  }
}

bool TurnLock::TryLock() {
  uint64_t none = 0;
  return owner_.compare_exchange_strong(none, ThreadNumber());
}

void TurnLock::Unlock() noexcept {
  owner_ = 0;
  if (awaited_ != 0 && awaited_.exchange(0) != 0) FutexWakeOne(awaited_);
}

}  // namespace vivace
