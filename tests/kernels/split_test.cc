#include "kernels/split.h"

#include <gtest/gtest.h>

namespace vivace {
namespace {

TEST(Cut, CoversTheItemsWithNearlyEqualParts) {
  for (int64_t items = 0; items < 100; ++items) {
    for (const int64_t parts : {0, 1, 2, 3, 7, 200}) {
      for (const int64_t step : {1, 6}) {
        const Cut cut(items, parts, step);
        int64_t next = 0;
        for (int64_t i = 0; i < cut.parts(); next = cut[i++].end) {
          ASSERT_EQ(cut[i].first, next);
          ASSERT_EQ(cut[i].first % step, 0);
          ASSERT_GE(cut[i].size(), std::min(items, step));
          ASSERT_LE(cut[i].size(), cut.longest());
          ASSERT_LT(cut.longest() - cut[i].size(), 2 * step);
        }
        ASSERT_EQ(next, items);
      }
    }
  }
}

TEST(CallScope, SharesShortStepsOnlyAfterALongCall) {
  constexpr double kShortStep = 3.5 * kLeastShare;
  Sharing sharing;
  const auto call = [&](int steps) {
    const CallScope scope(sharing);
    int threads = 0;
    for (int i = 0; i < steps; ++i) threads = ThreadsWorthUsing(kShortStep, 8);
    return threads;
  };
  EXPECT_EQ(call(2), 1);
  EXPECT_EQ(call(100), 1);
  EXPECT_EQ(call(2), 3);
  EXPECT_EQ(call(2), 1);
  const CallScope scope(sharing);
  EXPECT_EQ(ThreadsWorthUsing(1e9, 8), 8);
}

TEST(Sharing, SettlesOnTheFasterWayAndFollowsAChange) {
  Sharing sharing;
  const auto share_of_calls_shared = [&](double seconds_if_shared) {
    int shared = 0;
    for (int call = 0; call < 1000; ++call) {
      const bool shares = sharing.Begin();
      sharing.End(20e6, shares ? seconds_if_shared : 1);
      shared += shares ? 1 : 0;
    }
    return shared / 1000.0;
  };
  EXPECT_GT(share_of_calls_shared(0.7), 0.85);
  EXPECT_LT(share_of_calls_shared(1.3), 0.15);
  EXPECT_GT(share_of_calls_shared(0.7), 0.85);
}

}  // namespace
}  // namespace vivace
