#include "kernels/sharing.h"

#include <algorithm>
#include <chrono>

namespace vivace {

namespace {

// A step that pays for waking the pool by itself, and a call whose steps do so together.
constexpr double kLongStep = 2.5e6;
constexpr double kLongCall = 7e6;
// Beyond this, sharing is sure to pay. Below it, each round of so many calls has a trial.
constexpr double kVeryLongCall = 100e6;
constexpr int kRound = 48;

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Call {
  bool is_short = false;
  double work = 0;
};
thread_local Call this_call;

}  // namespace

// The trial is the last three calls of a round. Its first only wakes the pool, or warms the cache.
bool Sharing::Begin() {
  timed_ = false;
  if (work_ < kLongCall || work_ > kVeryLongCall) return work_ >= kLongCall;
  turn_ = turn_ > 0 ? turn_ - 1 : kRound - 1;
  timed_ = turn_ < 5 && turn_ != 2;
  return pays_ != (turn_ < 3);
}

void Sharing::End(double work, double seconds) {
  work_ = work;
  if (!timed_) return;
  seconds_[turn_ > 2 ? 4 - turn_ : 3 - turn_] = seconds;
  if (turn_ == 0 && std::min(seconds_[2], seconds_[3]) < std::min(seconds_[0], seconds_[1])) {
    pays_ = !pays_;
  }
}

CallScope::CallScope(Sharing& sharing) : sharing_(sharing) {
  this_call = {!sharing.Begin(), 0};
  start_ = sharing.is_timed() ? Now() : 0;
}

CallScope::~CallScope() {
  sharing_.End(this_call.work, sharing_.is_timed() ? Now() - start_ : 0);
  this_call.is_short = false;
}

int ThreadsWorthUsingInCall(double work, int threads) {
  Call& call = this_call;
  call.work += work;
  if (call.is_short && work < kLongStep) return 1;
  return static_cast<int>(std::min<double>(threads, work / kLeastShare));
}

}  // namespace vivace
