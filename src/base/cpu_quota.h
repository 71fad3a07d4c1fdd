#pragma once

#include <optional>
#include <string>

namespace vivace {

// The CPUs that this process can use: the smaller of its affinity and its cgroup's quota.
int UsableCpus();

// VIVACE_THREADS if it is set, else UsableCpus(). Throws InputError for a value that is not a
// positive whole number.
int DefaultThreadCount();

// The tightest CPU quota, rounded up, on the cgroups (version 1 or 2) that `membership` lists or on
// their ancestors. `membership` is the text of /proc/self/cgroup, and `root` the mount point.
std::optional<int> CgroupCpuQuota(const std::string& membership, const std::string& root);

}  // namespace vivace
