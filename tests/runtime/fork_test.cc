// Forking while other threads are in the library, and waiting for a turn.

#include <atomic>
#include <thread>

#include "base/convert.h"
#include "ops/control/control.h"
#include "ops/control/effects.h"
#include "ops/math/binary.h"
#include "support/child.h"
#include "support/errors.h"
#include "support/lender.h"
#include "text/regex.h"
#include "vivace/model.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

using namespace std::chrono_literals;

constexpr int kForks = 40;

// Runs `work` again and again on another thread, while this lives.
std::jthread Repeating(std::function<void()> work) {
  return std::jthread([work = std::move(work)](const std::stop_token& stop) {
    while (!stop.stop_requested()) work();
  });
}

// A call adds 1 to each of many variables, turns a loop as often as it is told, and returns them.
class Counters : public testing::Test {
 protected:
  static Values Build(Module& module) {
    const Value turns = Input(DType::kInt64, Dims{});
    Values counts;
    for (int i = 0; i < 200; ++i) {
      module.variables.push_back({std::to_string(i), Tensor::Scalar<int64_t>(0)});
      counts.push_back(ReadVariable(i, module.variables[i]) + 1);
      WriteVariable(i, module.variables[i], counts[i]);
    }
    const auto again = [](const Values& x) { return Greater(x[0], Int(0)); };
    counts[0] =
        counts[0] + While({turns}, again, [](const Values& x) { return Values{x[0] - 1}; })[0];
    return counts;
  }

  // The variables' value after a call, or -1 if they differ.
  int64_t Count(int64_t turns = 0) {
    const std::vector<Tensor> counts = model_.Run({Tensor::Scalar(turns)});
    for (const Tensor& count : counts) {
      if (ToInts(count) != ToInts(counts[0])) return -1;
    }
    return ToInts(counts[0])[0];
  }

  // Returns a thread that is in mid-call, having written the variables, until it is destroyed.
  std::jthread InMidCall() {
    std::jthread thread([this](const std::stop_token& stop) {
      int looks = 0;
      const Watch watch([&] {
        if (++looks < 3) return false;
        in_call_ = true;
        while (!stop.stop_requested()) std::this_thread::sleep_for(1ms);
        return true;
      });
      EXPECT_THROW(Count(INT64_MAX), CancelledError);
    });
    while (!in_call_) std::this_thread::sleep_for(1ms);
    return thread;
  }

  Lender model_{Build};
  std::atomic<bool> in_call_ = false;
};

TEST_F(Counters, AChildForkedInMidCallHasTheLastCommittedState) {
  ASSERT_EQ(Count(), 1);
  {
    const std::jthread caller = InMidCall();
    EXPECT_TRUE(HoldsInChild([&] { return Count() == 2 && Count() == 3; }));
    EXPECT_TRUE(HoldsInChild([&] { return model_.ResetStates(), Count() == 1; }));
    EXPECT_TRUE(HoldsInChild([&] { return HoldsInChild([&] { return Count() == 2; }); }));
  }
  EXPECT_EQ(Count(), 2);
}

TEST_F(Counters, AChildNeverSeesHalfOfACommit) {
  const std::jthread caller = Repeating([&] { Count(); });
  const std::jthread resetter = Repeating([&] { model_.ResetStates(); });
  for (int i = 0; i < kForks; ++i) ASSERT_TRUE(HoldsInChild([&] { return Count() > 0; }));
}

TEST_F(Counters, AWatchStopsTheWaitForATurn) {
  {
    const std::jthread caller = InMidCall();
    EXPECT_FAILS(DeadlineError, "model: it did not finish", (Watch(20ms), Count()));
    EXPECT_THROW((Watch([] { return true; }), Count()), CancelledError);
  }
  EXPECT_EQ(Count(), 1);
}

TEST_F(Counters, ACallFromWithinACallIsRefused) {
  const Watch watch([&] { return Count() > 0; });
  EXPECT_FAILS(Error, "middle of another call", Count(INT64_MAX));
}

TEST_F(Counters, ThreadsTakeTurns) {
  {
    std::vector<std::jthread> callers(4);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int i = 0; i < 200; ++i) EXPECT_GT(Count(), 0);
      });
    }
  }
  EXPECT_EQ(Count(), 801);
}

TEST(Fork, AChildUsesAModelWhoseWeightsWereBeingSetAndPacked) {
  const Model model = Model::Load("fixtures/serving");
  const std::vector<Tensor> weights = model.GetWeights();
  const std::vector<TensorView> views(weights.begin(), weights.end());
  const auto call = [&] {
    const Tensor y = model.Run({Tensor::Scalar(0)}, model.FindSignature("slow"))[0];
    model.SetWeights(views);
    return *y.data<float>() == 1;
  };
  const std::jthread caller = Repeating(call);
  for (int i = 0; i < kForks; ++i) ASSERT_TRUE(HoldsInChild(call));
}

TEST(Fork, AChildUsesARegexThatWasBeingMatched) {
  const Regex regex("[ab]*a[ab]{14}");  // It has too many states to keep, so RE2 is always locking.
  std::string text;
  const Tensor coins = Random({5000});
  for (const float x : coins.values<float>()) text += x > 0 ? 'a' : 'b';
  text += std::string(15, 'a');
  const std::jthread matcher = Repeating([&] { regex.FullMatch(text); });
  for (int i = 0; i < kForks; ++i) ASSERT_TRUE(HoldsInChild([&] { return regex.FullMatch(text); }));
}

TEST(Fork, AChildUsesAStaticThatWasBeingInitialized) {
  static std::atomic<bool> begun = false;
  const auto get = [] {
    static const int value = (begun = true, std::this_thread::sleep_for(50ms), 7);
    return value;
  };
  const std::jthread first(get);
  while (!begun) std::this_thread::yield();
  EXPECT_TRUE(HoldsInChild([&] { return get() == 7; }));
}

}  // namespace
}  // namespace vivace
