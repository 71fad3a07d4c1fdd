#pragma once

#include <string>
#include <string_view>

namespace vivace {

// Decompresses a raw Snappy block, as old checkpoints have in their index. Throws FormatError.
std::string Unsnappy(std::string_view compressed);

}  // namespace vivace
