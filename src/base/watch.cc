#include "vivace/watch.h"

#include <cmath>
#include <utility>

#include "base/clock.h"
#include "base/fail.h"

namespace vivace {
namespace {

thread_local Watch* innermost = nullptr;

[[noreturn]] void ThrowLate(Watch::Seconds timeout) {
  Fail<DeadlineError>("it did not finish within its timeout of {:g} s", timeout.count());
}

}  // namespace

Watch::Watch(Seconds timeout, std::function<bool()> cancelled)
    : outer_(innermost), timeout_(timeout), cancelled_(std::move(cancelled)) {
  if (std::isnan(timeout.count())) Fail<InputError>("a timeout must be a number of seconds");
  if (timeout <= Seconds::zero()) ThrowLate(timeout);
  if (timeout < kNoTimeout) start_ = PreciseNow().count();
  innermost = this;
}

Watch::~Watch() { innermost = outer_; }

void Watch::Check() {
  if (innermost == nullptr) return;
  // This clock lags by a tick, so no call is stopped early.
  const int64_t now = CoarseNow().count();
  for (Watch* watch = innermost; watch != nullptr; watch = watch->outer_) {
    if (std::exchange(watch->last_look_, now) == now) continue;
    if (std::chrono::nanoseconds(now - watch->start_) >= watch->timeout_)
      ThrowLate(watch->timeout_);
    if (watch->cancelled_ && watch->cancelled_()) Fail<CancelledError>("it was cancelled");
  }
}

}  // namespace vivace
