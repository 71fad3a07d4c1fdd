#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "base/clock.h"

namespace vivace {

// What one call used. `need` is any measure that grows with the call's memory, and `held` is about
// the bytes that it leaves allocated, which never shrink by themselves.
struct Usage {
  size_t need = 0;
  size_t held = 0;
};

// Decides when a stream gives back the memory of its largest calls. Steady calls keep theirs, and
// so does a steady mixture of sizes: each time that memory proves to have been given back too soon,
// it is kept for more calls.
class HighWater {
 public:
  using Time = std::chrono::nanoseconds;

  // Less than this is kept, unless max_memory is reached.
  static constexpr size_t kMuch = size_t{4} << 20;
  // Memory that no call has needed for so long is given back.
  static constexpr Time kIdleTime = std::chrono::seconds(5);

  // After each call.
  void Note(Usage usage) {
    held_ = std::max({held_, usage.held, usage.need});
    if (holds_much()) return Weigh(usage.need, CoarseNow());
    peak_ = std::max(peak_, usage.need);
  }
  // After the stream has given all back.
  void Clear();

  bool holds_any() const { return held_ > 0; }
  bool holds_much() const { return held_ >= kMuch; }
  Time last_needed() const { return last_needed_; }
  // Whether the last calls have needed under half of what is held.
  bool has_surplus() const { return has_surplus_; }
  // Whether a very large call was the first of its size, and so may well be the only one. True only
  // once for a size.
  bool TakeOutlier();
  // So that a stream can pass on to its successor what size is no surprise.
  size_t outlier() const { return outlier_; }
  void set_outlier(size_t need) { outlier_ = need; }

 private:
  static constexpr int64_t kLeastPatience = 16;

  void Weigh(size_t need, Time now);

  size_t held_ = 0;
  size_t peak_ = 0;     // The greatest need that is held for.
  size_t outlier_ = 0;  // That of the last outlier.
  size_t dropped_ = 0;  // The peak that was given back for lack of patience.
  int64_t small_calls_ = 0;
  int64_t patience_ = kLeastPatience;  // In small calls.
  Time last_needed_{};
  bool has_surplus_ = false;
};

}  // namespace vivace
