#pragma once

#include <cstdint>
#include <string_view>

namespace vivace {

// How large float32 weights are stored.
enum class Precision : uint8_t { kFloat32, kFloat16, kBFloat16, kInt8, kInt4 };

std::string_view NameOf(Precision precision);
// An empty name is float32. Throws InputError for one that is unknown.
Precision PrecisionNamed(std::string_view name);

}  // namespace vivace
