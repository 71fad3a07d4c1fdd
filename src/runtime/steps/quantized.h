#pragma once

// From what 8-bit ops say to what their kernels take.

#include <cstdint>

#include "kernels/quantized/bytes.h"
#include "ops/quantized/integer.h"

namespace vivace {

inline uint8_t* BytesOf(const TensorView& x) { return reinterpret_cast<uint8_t*>(x.bytes()); }

inline ByteCoding CodingOf(Value bytes, int zero = 0) {
  return {bytes.dtype() == DType::kInt8, zero};
}

inline ByteRange RangeOf(const ResultScale& result) {
  return {result.dtype == DType::kInt8, result.low, result.high};
}

}  // namespace vivace
