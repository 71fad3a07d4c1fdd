#pragma once

#include <cstdint>
#include <string_view>

namespace vivace {

// Castagnoli's CRC of `bytes`, going on from the CRC of what came before them.
uint32_t Crc32c(std::string_view bytes, uint32_t before = 0);

// How LevelDB and TensorFlow store a CRC, so that data which holds CRCs can have one too.
inline uint32_t MaskedCrc(uint32_t crc) { return ((crc >> 15) | (crc << 17)) + 0xa282ead8; }

}  // namespace vivace
