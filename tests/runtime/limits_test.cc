// Limits and watches, from C++. tests/python/test_bounds.py has those on files.

#include "vivace/limits.h"

#include <atomic>
#include <thread>

#include "base/convert.h"
#include "ops/control/control.h"
#include "ops/math/binary.h"
#include "support/errors.h"
#include "support/graphs.h"
#include "vivace/model.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

using namespace std::chrono_literals;

// The signature "slow" takes the cosine of 1 as many times as it is told.
class Looping : public testing::Test {
 protected:
  void SetUp() override {
    Limits limits = usual_;
    limits.max_iterations = INT64_MAX;
    SetLimits(limits);
  }
  void TearDown() override {
    SetLimits(usual_);
    EXPECT_FLOAT_EQ(Loop(1), 0.5403023F);
  }

  float Loop(int32_t turns) const {
    return *model_.Run({Tensor::Scalar(turns)}, model_.FindSignature("slow"))[0].data<float>();
  }

  const Limits usual_ = GetLimits();
  const Model model_ = Model::Load("fixtures/serving");
};

TEST_F(Looping, StopsAtTheDeadlineOfAnOuterWatch) {
  const Watch outer(10ms);
  const Watch inner(1h);
  EXPECT_FAILS(DeadlineError, "0.01 s", Loop(INT32_MAX));
}

TEST_F(Looping, IsCancelledOnTheWatchedThreadsAlone) {
  std::atomic<bool> cancelled = false;
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      const Watch watch([&] { return cancelled.load(); });
      EXPECT_FAILS(CancelledError, "cancelled", Loop(INT32_MAX));
    });
  }
  cancelled = true;
  EXPECT_FLOAT_EQ(Loop(1000), 0.7390851F);
}

TEST(Watch, StopsALoad) {
  const Watch watch([] { return true; });
  for (const char* path :
       {"fixtures/serving", "fixtures/api/sum.keras", "fixtures/api/sum.tflite"}) {
    std::this_thread::sleep_for(11ms);  // A watch is asked once in each tick of the clock.
    EXPECT_THROW(Model::Load(path), CancelledError) << path;
  }
}

TEST(Watch, StopsAKernelThatRunsOnThePool) {
  const Model model = Model::Load("../examples/language/language.h5");
  const Tensor letters = Converted(Tensor::Zeros(DType::kInt8, {1000, 200}), DType::kInt32);
  std::fill_n(letters.data<int32_t>(), letters.size(), 101);
  int looks = 0;
  const Watch watch([&] { return ++looks == 3; });
  EXPECT_THROW(while (true) model.Run({letters}), CancelledError);
  EXPECT_EQ(model.Run({letters})[0].shape(), Shape({1000, 11}));
}

TEST(Limits, CountMemoryOnlyWhileItIsHeld) {
  const Limits usual = GetLimits();
  Limits limits = usual;
  limits.max_memory = 10'000'000;
  SetLimits(limits);
  const auto make = [] { return Tensor::Uninitialized(DType::kUInt8, {6'000'000}); };
  Tensor held = make();
  EXPECT_FAILS(MemoryLimitError, "6000000 bytes", make());
  held = Tensor();
  EXPECT_NO_THROW(make());
  SetLimits(usual);
}

TEST(Loop, TakesAConstantWithAVeryLongDerivation) {
  const Module module = ModuleOf([](Module& built) {
    Value constant = RandomWeight(built, {});
    for (int i = 0; i < 100'000; ++i) constant = Add(constant, constant);
    const auto again = [&](const Values& x) { return Less(x[0], constant); };
    const auto body = [&](const Values& x) { return Values{Add(x[0], constant)}; };
    return While({Input(DType::kFloat32, Dims{})}, again, body);
  });
  EXPECT_GT(module.functions[0].graph->nodes.back()->subgraphs.at(0)->nodes.size(), 100'000);
}

}  // namespace
}  // namespace vivace
