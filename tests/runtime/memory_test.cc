// When the memory of large calls is kept, and when it is given back.

#include <latch>
#include <thread>

#include <gtest/gtest.h>

#include "base/convert.h"
#include "base/limits.h"
#include "ops/array/sequence.h"
#include "ops/array/shape.h"
#include "ops/control/control.h"
#include "ops/control/effects.h"
#include "ops/math/binary.h"
#include "ops/math/reduce.h"
#include "support/lender.h"
#include "vivace/limits.h"

namespace vivace {
namespace {

constexpr int64_t kMegabyte = 1 << 20;

// What max_memory counts, as a refusal tells it.
int64_t BytesHeld() try {
  CheckRoomFor(INT64_MAX, 2);
  return -1;
} catch (const MemoryLimitError& error) {
  const std::string_view message = error.what();
  return std::atoll(message.data() + message.find("with ") + 5);
}

enum Kind { kPlanned, kInALoop, kStateful };

// It sums 0, 1, 2 and so on, in a tensor whose size is given by the input's length or its value.
Lender Summing(Kind kind) {
  const auto build = [&](Module& module) {
    const Value empty = Input(DType::kInt64, Dims{Dim(), Dim(0)});
    const auto sum = [](Value count) { return Sum(Range(Int(0), count, Int(1)), {0}); };
    if (kind == kStateful) {
      module.variables.push_back({"calls", Tensor::Scalar<int64_t>(0)});
      WriteVariable(0, module.variables[0], ReadVariable(0, module.variables[0]) + 1);
      return Values{sum(SizeOf(empty, 0)), ReadVariable(0, module.variables[0])};
    }
    if (kind == kPlanned) return Values{sum(SizeOf(empty, 0))};
    const auto again = [](const Values& x) { return Greater(x[1], Int(0)); };
    const auto body = [&](const Values& x) { return Values{sum(x[1]), x[1] * 0}; };
    return Values{While({Int(0), SizeOf(empty, 0)}, again, body)[0]};
  };
  return Lender(build);
}

// Makes a call that needs this many megabytes.
std::vector<Tensor> Call(Stream& stream, int64_t megabytes) {
  const int64_t count = megabytes * kMegabyte / 8;
  const TensorView empty = {DType::kInt64, {count, 0}, nullptr};
  std::vector<Tensor> results = CopiesOf(stream.Run(0, {&empty, 1}));
  EXPECT_EQ(ToInts(results[0])[0], count * (count - 1) / 2);
  return results;
}
std::vector<Tensor> Call(Lender& model, int64_t megabytes) {
  return Call(*StreamPool::Loan(model.engine().streams()), megabytes);
}

class Memory : public testing::TestWithParam<Kind> {
 protected:
  void SetUp() override {
    if (kExactMemory) GTEST_SKIP() << "this build keeps no memory for later calls";
  }
  void TearDown() override { SetLimits(usual_); }

  int64_t Megabytes() const { return (BytesHeld() - before_) / kMegabyte; }
  void Allow(int64_t megabytes) const {
    Limits limits = usual_;
    limits.max_memory = before_ + megabytes * kMegabyte;
    SetLimits(limits);
  }

  const Limits usual_ = GetLimits();
  const int64_t before_ = BytesHeld();
  Lender model_ = Summing(GetParam());
};
INSTANTIATE_TEST_SUITE_P(, Memory, testing::Values(kPlanned, kInALoop, kStateful));

TEST_P(Memory, OfOneVeryLargeCallIsGivenBackAtOnce) {
  Call(model_, 0);
  Call(model_, 40);
  EXPECT_EQ(Megabytes(), 0);
}

TEST_P(Memory, OfSteadyCallsIsKeptUntilTheyShrink) {
  Call(model_, 40);
  for (const int megabytes : {40, 30, 1, 40}) {
    Call(model_, megabytes);
    EXPECT_EQ(Megabytes(), 40);
  }
  for (int i = 0; i < 20; ++i) Call(model_, 1);
  EXPECT_EQ(Megabytes(), 1);
}

TEST_P(Memory, OfASteadyMixtureIsKept) {
  for (int round = 0; round < 6; ++round) {
    Call(model_, 8);
    for (int i = 0; i < 100; ++i) Call(model_, 0);
    EXPECT_EQ(Megabytes(), round < 2 ? 0 : 8) << round;
  }
}

TEST_P(Memory, OfASessionIsGivenBackOnceItsCallsShrink) {
  Stream session(model_.engine(), Stream::kOwned);
  Call(session, 40);
  EXPECT_EQ(Megabytes(), 40);
  for (int i = 0; i < 20; ++i) Call(session, 0);
  EXPECT_EQ(Megabytes(), 0);
}

TEST_P(Memory, OfAnIdleModelMakesRoomForAnother) {
  Allow(20);
  Lender other = Summing(kPlanned);
  for (int i = 1; i <= 3; ++i) {
    const std::vector<Tensor> results = Call(model_, 16);
    EXPECT_EQ(GetParam() == kStateful ? ToInts(results[1])[0] : i, i);
    Call(other, 16);
  }
  EXPECT_NO_THROW(CheckRoomFor(16, kMegabyte));
  EXPECT_THROW(Call(other, 21), MemoryLimitError);
}

TEST_P(Memory, ThatIsOnlyHeadroomFailsNoCall) {
  Allow(20);
  Stream session(model_.engine(), Stream::kOwned);
  Call(session, 16);
  EXPECT_NO_THROW(Call(session, 18));
}

using IdleMemory = Memory;
INSTANTIATE_TEST_SUITE_P(, IdleMemory, testing::Values(kPlanned));

TEST_P(IdleMemory, OfThreadsThatHaveEndedIsGivenBackButForOne) {
  {
    std::latch all_called(8);
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        const StreamPool::Loan stream(model_.engine().streams());
        Call(*stream, 8);
        all_called.arrive_and_wait();
      });
    }
  }
  EXPECT_EQ(Megabytes(), 8);
}

TEST_P(IdleMemory, IsGivenBackAfterAWhileByAnyCall) {
  Lender other = Summing(kPlanned);
  Stream session(model_.engine(), Stream::kOwned);
  Call(model_, 8);
  Call(session, 16);
  Call(other, 0);
  EXPECT_EQ(Megabytes(), 24);
  std::this_thread::sleep_for(HighWater::kIdleTime * 1.01);
  Call(other, 0);
  EXPECT_EQ(Megabytes(), 16);
  for (int i = 0; i < 2; ++i) Call(session, 0);
  EXPECT_EQ(Megabytes(), 0);
}

TEST_P(IdleMemory, HoldsNoWeightsThatWereReplaced) {
  const auto build = [](Module& module) {
    return Values{Sum(Input(DType::kFloat32, Dims{}) * RandomWeight(module, {2 * kMegabyte}), {0})};
  };
  Lender model(build);
  const int64_t loaded = Megabytes();
  model.Run({Tensor::Scalar(1.0F)});
  model.engine().SetWeights(
      std::array<TensorView, 1>{Tensor::Zeros(DType::kFloat32, {2 * kMegabyte})});
  EXPECT_EQ(Megabytes(), loaded);
}

}  // namespace
}  // namespace vivace
