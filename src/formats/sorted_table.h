#pragma once

#include <map>
#include <string>
#include <string_view>

namespace vivace {

// The entries of a table in LevelDB's format, as a checkpoint's index is. Throws FormatError, also
// if a checksum does not match.
std::map<std::string, std::string, std::less<>> ReadSortedTable(std::string_view bytes);

}  // namespace vivace
