#include "base/memory_quota.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/cgroup.h"
#include "base/files.h"

namespace vivace {

int64_t UsableMemory(const Cgroups& cgroups) {
  int64_t bytes = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  for (const std::string& folder : cgroups.Folders("memory")) {
    // Version 2 writes "max" for no limit, and version 1 a huge number.
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      const std::string text = ReadSystemFile(folder + file).value_or("");
      const int64_t limit = std::strtoll(text.c_str(), nullptr, 10);
      if (limit > 0) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

}  // namespace vivace
