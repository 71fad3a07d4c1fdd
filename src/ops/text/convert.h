#pragma once

#include <string>

#include "graph/graph.h"

namespace vivace {

// Ops between strings and other types, with the meanings that TensorFlow gives them.

// To a float or an integer of 32 or 64 bits. Text that is no such number is an InputError.
Value StringToNumber(Value x, DType dtype);

struct AsStringOptions {
  int64_t precision = -1;  // Digits after the point, for floats.
  bool scientific = false;
  bool shortest = false;
  int64_t width = -1;
  std::string fill;  // Empty, or a flag of printf's: space, +, - or 0.
};
// Numbers as printf writes them, bools as "true" and "false", and strings padded to the width.
Value AsString(Value x, const AsStringOptions& options = {});

// In the alphabet for URLs. Decoding anything else is an InputError.
Value EncodeBase64(Value x, bool pad = false);
Value DecodeBase64(Value x);

// The bytes of each string as numbers, along a new last axis. The strings must be of one size,
// unless `fixed_size`, an integer scalar, is given: then each is cut or filled with zeros to that
// many bytes.
Value DecodeRaw(Value x, DType dtype, bool little_endian = true, Value fixed_size = {});

}  // namespace vivace
