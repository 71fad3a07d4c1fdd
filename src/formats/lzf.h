#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace vivace {

// Decompresses LZF, as h5py's filter writes it. Throws FormatError unless that gives `size` bytes.
std::string Unlzf(std::string_view compressed, uint64_t size);

}  // namespace vivace
