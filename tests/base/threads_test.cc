#include <atomic>
#include <thread>
#include <vector>

#include "base/fail.h"
#include "base/thread_pool.h"
#include "support/child.h"
#include "support/errors.h"

namespace vivace {
namespace {

int64_t SumBelow(int64_t count) {
  std::atomic<int64_t> sum = 0;
  ParallelFor(4, count, [&](int64_t task, int worker) { sum += worker < 4 ? task : -1; });
  return sum;
}

TEST(ParallelFor, RunsEachTaskOnceForManyCallers) {
  std::vector<std::jthread> callers;
  callers.reserve(4);
  for (int i = 0; i < 4; ++i) {
    callers.emplace_back([] {
      for (int64_t count = 0; count < 300; ++count) {
        EXPECT_EQ(SumBelow(count), count * (count - 1) / 2);
      }
    });
  }
}

TEST(ParallelFor, PassesOnAnErrorAndStillWorks) {
  EXPECT_FAILS(InputError, "task 7", ParallelFor(2, 100, [](int64_t task, int) {
                 if (task == 7) Fail<InputError>("task {}", task);
               }));
  EXPECT_EQ(SumBelow(10), 45);
}

TEST(ParallelFor, WorksInAForkedChild) {
  ASSERT_EQ(SumBelow(1000), 499500);
  EXPECT_TRUE(HoldsInChild([] { return SumBelow(1000) == 499500; }));
}

}  // namespace
}  // namespace vivace
