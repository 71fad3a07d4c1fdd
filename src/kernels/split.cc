#include "kernels/split.h"

namespace vivace {

namespace {

// A step that pays for waking the pool by itself, and a call whose steps do so together.
constexpr double kLongStep = 2.5e6;
constexpr double kLongCall = 10e6;

struct Call {
  bool is_short = false;
  double work = 0;
};
thread_local Call this_call;

}  // namespace

CallScope::CallScope(double& work) : work_(work) { this_call = {work < kLongCall, 0}; }

CallScope::~CallScope() {
  work_ = this_call.work;
  this_call.is_short = false;
}

int ThreadsWorthUsingInCall(double work, int threads) {
  Call& call = this_call;
  call.work += work;
  if (call.is_short && work < kLongStep) return 1;
  return static_cast<int>(std::min<double>(threads, work / kLeastShare));
}

}  // namespace vivace
