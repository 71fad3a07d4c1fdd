#include "vivace/dtype.h"

#include <array>

namespace vivace {
namespace {

constexpr std::array<std::string_view, kDTypeCount> kNames = {
    "bool",   "int8",    "uint8",    "int16",   "uint16",  "int32",     "uint32", "int64",
    "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "string"};

}  // namespace

std::string_view NameOf(DType dtype) { return kNames[static_cast<size_t>(dtype)]; }

std::optional<DType> DTypeNamed(std::string_view name) {
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (kNames[i] == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

}  // namespace vivace
