#include "runtime/high_water.h"

namespace vivace {

void HighWater::Weigh(size_t need, Time now) {
  if (need >= peak_ / 2) {
    if (dropped_ > 0 && need >= dropped_ / 2) {
      patience_ = std::min<int64_t>(4 * patience_, INT32_MAX);
      dropped_ = 0;
    }
    peak_ = std::max(peak_, need);
    small_calls_ = 0;
    last_needed_ = now;
  } else if (now - last_needed_ >= kIdleTime) {
    has_surplus_ = true;
    patience_ = kLeastPatience;
    outlier_ = 0;
  } else if (++small_calls_ >= patience_) {
    has_surplus_ = true;
    dropped_ = peak_;
  }
}

void HighWater::Clear() {
  held_ = peak_ = 0;
  small_calls_ = 0;
  has_surplus_ = false;
}

bool HighWater::TakeOutlier() {
  // Below this, a second call's wait for new pages matters more than the memory does.
  constexpr size_t kVeryMuch = size_t{32} << 20;
  if (held_ < kVeryMuch || peak_ / 2 <= outlier_) return false;
  outlier_ = peak_;
  return true;
}

}  // namespace vivace
