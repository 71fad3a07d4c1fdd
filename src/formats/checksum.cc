#include "formats/checksum.h"

namespace vivace {

bool ChecksumsMatch(uint32_t computed, uint32_t stored) { return computed == stored; }

}  // namespace vivace
