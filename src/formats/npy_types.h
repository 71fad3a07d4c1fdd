#pragma once

#include <string_view>

#include "vivace/dtype.h"

namespace vivace {

// What the reader and the writer of .npy files share.

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyType {
  std::string_view code;  // Without the byte order.
  DType dtype;
};

inline constexpr NpyType kNpyTypes[] = {
    {"b1", DType::kBool},      {"i1", DType::kInt8},    {"u1", DType::kUInt8},
    {"i2", DType::kInt16},     {"u2", DType::kUInt16},  {"i4", DType::kInt32},
    {"u4", DType::kUInt32},    {"i8", DType::kInt64},   {"u8", DType::kUInt64},
    {"f2", DType::kFloat16},   {"f4", DType::kFloat32}, {"f8", DType::kFloat64},
    {"c8", DType::kComplex64},
};

}  // namespace vivace
