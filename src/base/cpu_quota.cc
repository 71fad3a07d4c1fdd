#include "base/cpu_quota.h"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <sstream>
#include <thread>

#include "base/cgroup.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/memory.h"

namespace vivace {
namespace {

std::optional<int> QuotaOf(const std::string& folder) {
  // Version 2 has "quota period" in one file, and "max" for no quota. Version 1 has two, and -1.
  std::optional<std::string> text = ReadSystemFile(folder + "/cpu.max");
  if (!text) {
    text = ReadSystemFile(folder + "/cpu.cfs_quota_us").value_or("") + " " +
           ReadSystemFile(folder + "/cpu.cfs_period_us").value_or("");
  }
  int64_t quota = 0;
  int64_t period = 0;
  std::istringstream(*text) >> quota >> period;
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<int64_t>(DivideRoundingUp(quota, period), CPU_SETSIZE));
}

int AffinityCount() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof(set), &set) == 0) return CPU_COUNT(&set);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

}  // namespace

std::optional<int> CgroupCpuQuota(const Cgroups& cgroups) {
  std::optional<int> tightest;
  for (const std::string& folder : cgroups.Folders("cpu")) {
    if (const auto quota = QuotaOf(folder)) tightest = std::min(*quota, tightest.value_or(*quota));
  }
  return tightest;
}

int UsableCpus() {
  // The quota takes several files to read, so it is read once. Affinity is often set after a fork.
  static const std::optional<int> quota = CgroupCpuQuota(Cgroups::OfThisProcess());
  const int affinity = AffinityCount();
  return std::min(affinity, quota.value_or(affinity));
}

int DefaultThreadCount() {
  const std::optional<std::string> setting = EnvironmentVariable("VIVACE_THREADS");
  if (!setting) return UsableCpus();
  int count = 0;
  const char* end = setting->data() + setting->size();
  if (std::from_chars(setting->data(), end, count).ptr != end || count < 1) {
    Fail<InputError>("VIVACE_THREADS is {}, but must be a positive whole number", Quote(*setting));
  }
  return count;
}

}  // namespace vivace
