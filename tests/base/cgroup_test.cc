#include "base/cgroup.h"

#include <gmock/gmock.h>

#include "base/cpu_quota.h"
#include "base/memory_quota.h"
#include "support/temporary_folder.h"

namespace vivace {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::string Mount(const std::string& root, const std::string& point, const std::string& options) {
  const std::string type = options.empty() ? "cgroup2 none rw" : "cgroup cgroup rw," + options;
  return "37 36 0:33 " + root + " " + point + " rw,nosuid shared:9 master:2 - " + type + "\n";
}

TEST(Cgroups, AreFoundWhereverTheyAreMounted) {
  const Cgroups hybrid = {
      "4:cpuset:/a\n3:cpuacct,cpu:/b/c\n2:memory:/\n1:name=systemd:/d\n0::/e\n",
      "22 1 8:1 / / rw - ext4 /dev/sda1 rw,cpu\n" + Mount("/", "/cg/cpuset", "cpuset") +
          Mount("/", "/cg/cpuacct,cpu", "cpuacct,cpu") + Mount("/", "/cg/unified", "") +
          Mount("/", R"(/my\040cgroups)", "memory")};
  EXPECT_THAT(hybrid.Folders("cpu"),
              ElementsAre("/cg/cpuacct,cpu/b/c", "/cg/cpuacct,cpu/b", "/cg/cpuacct,cpu",
                          "/cg/unified/e", "/cg/unified"));
  EXPECT_THAT(hybrid.Folders("memory"), ElementsAre("/my cgroups", "/cg/unified/e", "/cg/unified"));
}

TEST(Cgroups, AreBelowTheCgroupThatTheMountShows) {
  const auto folders = [](const std::string& own, const std::string& shown) {
    return Cgroups{"1:cpu:" + own + "\n", Mount(shown, "/cg", "cpu")}.Folders("cpu");
  };
  EXPECT_THAT(folders("/docker/1f", "/docker/1f"), ElementsAre("/cg"));
  EXPECT_THAT(folders("/docker/1f/app", "/docker/1f"), ElementsAre("/cg/app", "/cg"));
  EXPECT_THAT(folders(R"(/a\x2db:c)", R"(/a\134x2db:c)"), ElementsAre("/cg"));
  EXPECT_THAT(folders("/docker/1f0", "/docker/1f"), IsEmpty());
  EXPECT_THAT(folders("/../sibling", "/"), IsEmpty());
}

TEST(Cgroups, GiveTheTightestQuotaOnTheWayToTheRoot) {
  const TemporaryFolder root;
  root.Write("pod/cpu.max", "250000 100000\n");
  root.Write("pod/app/cpu.max", "max 100000\n");
  root.Write("pod/memory.max", "3000000\n");
  root.Write("pod/app/memory.max", "max\n");
  const std::string mounts = Mount("/", root.path(), "");
  EXPECT_EQ(CgroupCpuQuota({"0::/pod/app\n", mounts}), 3);
  EXPECT_EQ(UsableMemory({"0::/pod/app\n", mounts}), 3000000);
  EXPECT_EQ(CgroupCpuQuota({"0::/other\n", mounts}), std::nullopt);
}

TEST(Cgroups, GiveTheQuotasOfAVersion1Container) {
  const TemporaryFolder root;
  root.Write("cpu,cpuacct/app/cpu.cfs_quota_us", "50000\n");
  root.Write("cpu,cpuacct/app/cpu.cfs_period_us", "100000\n");
  root.Write("memory/app/memory.limit_in_bytes", "2000000\n");
  const Cgroups container = {"4:cpu,cpuacct:/docker/1f/app\n3:memory:/docker/1f/app\n",
                             Mount("/docker/1f", root.path() + "/cpu,cpuacct", "cpu,cpuacct") +
                                 Mount("/docker/1f", root.path() + "/memory", "memory")};
  EXPECT_EQ(CgroupCpuQuota(container), 1);
  EXPECT_EQ(UsableMemory(container), 2000000);
}

}  // namespace
}  // namespace vivace
