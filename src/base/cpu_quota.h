#pragma once

#include <optional>

namespace vivace {

struct Cgroups;

// The CPUs that this process can use: the smaller of its affinity and its cgroup's quota.
int UsableCpus();

// VIVACE_THREADS if it is set, else UsableCpus(). Throws InputError for a value that is not a
// positive whole number.
int DefaultThreadCount();

// The tightest CPU quota, rounded up, on these cgroups or on their ancestors.
std::optional<int> CgroupCpuQuota(const Cgroups& cgroups);

}  // namespace vivace
