#pragma once

#include <cstdint>

namespace vivace {

// The bytes of memory that this process can have: the machine's, or its cgroup's limit if lower.
int64_t UsableMemory();

}  // namespace vivace
