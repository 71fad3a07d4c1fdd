#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "vivace/export.h"

namespace vivace {

// The type of a tensor's elements. The numbers are stored in files, so they never change.
enum class DType : uint8_t {
  kBool = 0,  // One byte, 0 or 1.
  kInt8 = 1,
  kUInt8 = 2,
  kInt16 = 3,
  kUInt16 = 4,
  kInt32 = 5,
  kUInt32 = 6,
  kInt64 = 7,
  kUInt64 = 8,
  kFloat16 = 9,
  kBFloat16 = 10,
  kFloat32 = 11,
  kFloat64 = 12,
  kComplex64 = 13,
  kString = 14,  // A std::string_view of arbitrary bytes.
};
inline constexpr int kDTypeCount = 15;

// The bits of the two 16-bit floats.
struct Float16 {
  uint16_t bits;
};
struct BFloat16 {
  uint16_t bits;
};

constexpr size_t SizeOf(DType dtype) {
  constexpr size_t kView = sizeof(std::string_view);
  constexpr size_t kSizes[kDTypeCount] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 8, kView};
  return kSizes[static_cast<size_t>(dtype)];
}
constexpr bool IsInteger(DType dtype) { return dtype >= DType::kInt8 && dtype <= DType::kUInt64; }
constexpr bool IsFloat(DType dtype) { return dtype >= DType::kFloat16 && dtype <= DType::kFloat64; }

// NumPy's and TensorFlow's name for the type, such as "float32" or "string".
VIVACE_API std::string_view NameOf(DType dtype);
VIVACE_API std::optional<DType> DTypeNamed(std::string_view name);

// Laid out as std::complex<float>.
struct Complex64 {
  float real;
  float imag;
};

// The dtype whose elements are T.
template <typename T>
struct DTypeOf;
template <typename T>
inline constexpr DType kDTypeOf = DTypeOf<T>::kValue;

#define VIVACE_DTYPE_OF(T, dtype)                 \
  template <>                                     \
  struct DTypeOf<T> {                             \
    static constexpr DType kValue = DType::dtype; \
  }
VIVACE_DTYPE_OF(bool, kBool);
VIVACE_DTYPE_OF(int8_t, kInt8);
VIVACE_DTYPE_OF(uint8_t, kUInt8);
VIVACE_DTYPE_OF(int16_t, kInt16);
VIVACE_DTYPE_OF(uint16_t, kUInt16);
VIVACE_DTYPE_OF(int32_t, kInt32);
VIVACE_DTYPE_OF(uint32_t, kUInt32);
VIVACE_DTYPE_OF(int64_t, kInt64);
VIVACE_DTYPE_OF(uint64_t, kUInt64);
VIVACE_DTYPE_OF(Float16, kFloat16);
VIVACE_DTYPE_OF(BFloat16, kBFloat16);
VIVACE_DTYPE_OF(float, kFloat32);
VIVACE_DTYPE_OF(double, kFloat64);
VIVACE_DTYPE_OF(Complex64, kComplex64);
VIVACE_DTYPE_OF(std::string_view, kString);
#undef VIVACE_DTYPE_OF

}  // namespace vivace
