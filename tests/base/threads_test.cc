#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "base/cpu_quota.h"
#include "base/fail.h"
#include "base/thread_pool.h"
#include "support/errors.h"
#include "support/temporary_folder.h"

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
  const pid_t child = fork();
  if (child == 0) _exit(SumBelow(1000) == 499500 ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(CpuQuota, IsTheTightestOnTheWayToTheRoot) {
  const TemporaryFolder root;
  root.Write("pod/cpu.max", "250000 100000\n");
  root.Write("pod/app/cpu.max", "max 100000\n");
  root.Write("cpu/old/cpu.cfs_quota_us", "50000\n");
  root.Write("cpu/old/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(CgroupCpuQuota("0::/pod/app\n", root.path()), 3);
  EXPECT_EQ(CgroupCpuQuota("5:cpuset:/\n4:cpu,cpuacct:/old\n", root.path()), 1);
  EXPECT_EQ(CgroupCpuQuota("0::/other\n", root.path()), std::nullopt);
}

}  // namespace
}  // namespace vivace
