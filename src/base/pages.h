#pragma once

#include "base/memory.h"

namespace vivace {

// For a buffer that is about to be filled: maps its pages in one call, not by a fault for each.
void MapPagesAhead(const Buffer& buffer);

}  // namespace vivace
