#pragma once

#include <cstdint>

namespace vivace {

// Every checksum in a file is compared by this. It has a source file to itself so that the fuzzer
// can link its own in its place, and get damaged files past the door.
bool ChecksumsMatch(uint32_t computed, uint32_t stored);

}  // namespace vivace
