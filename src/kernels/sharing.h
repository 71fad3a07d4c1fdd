#pragma once

// How many threads a piece of work gets.

namespace vivace {

// Work is estimated in the multiply-adds that a matrix product would do in the same time, some
// 50,000 to a microsecond. A thread is given this much at least.
inline constexpr double kLeastShare = 150e3;

// Whether the calls of one stream share their short steps. Waking the pool takes tens of
// microseconds, so only a long call does. Even then, cores that share no cache can lose more in
// moving data than they gain, so a call of middling length now and then tries the other way.
class Sharing {
 public:
  // Returns whether this call shares its short steps.
  bool Begin();
  // Whether End needs the call's time.
  bool is_timed() const { return timed_; }
  // `work` is all that the call could have shared.
  void End(double work, double seconds);

 private:
  double work_ = 0;
  bool pays_ = true;
  bool timed_ = false;
  int turn_ = 0;
  double seconds_[4] = {};  // Two calls made the usual way, then two made the other.
};

// Marks one call of a model on this thread.
class CallScope {
 public:
  explicit CallScope(Sharing& sharing);
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope();

 private:
  Sharing& sharing_;
  double start_;
};

int ThreadsWorthUsingInCall(double work, int threads);

// From 1 to `threads`. Within one call, the same arguments give the same answer.
inline int ThreadsWorthUsing(double work, int threads) {
  return threads == 1 || work < 2 * kLeastShare ? 1 : ThreadsWorthUsingInCall(work, threads);
}

}  // namespace vivace
