#pragma once

#include <cstdint>

namespace vivace {

struct Cgroups;

// The bytes of memory that a process can have: the machine's, or its cgroup's limit if lower.
int64_t UsableMemory(const Cgroups& cgroups);

}  // namespace vivace
