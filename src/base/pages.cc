#include "base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

namespace vivace {

void MapPagesAhead([[maybe_unused]] const Buffer& buffer) {
#ifdef MADV_POPULATE_WRITE
  static const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  if (buffer.size() < 4 * page) return;
  const auto address = reinterpret_cast<uintptr_t>(buffer.data());
  const size_t skipped = RoundUp<uintptr_t>(address, page) - address;
  // An older kernel refuses, and the pages are then mapped as they are touched.
  madvise(buffer.data() + skipped, (buffer.size() - skipped) / page * page, MADV_POPULATE_WRITE);
#endif
}

}  // namespace vivace
