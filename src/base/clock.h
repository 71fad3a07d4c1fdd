#pragma once

#include <chrono>
#include <ctime>

namespace vivace {

// The monotonic clock.
inline std::chrono::nanoseconds PreciseNow() {
  return std::chrono::steady_clock::now().time_since_epoch();
}

// The same as of its last tick, which is several times cheaper to read.
inline std::chrono::nanoseconds CoarseNow() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace vivace
