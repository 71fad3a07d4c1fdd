#pragma once

#include <optional>

#include "kernels/elementwise/elementwise_loops.h"
#include "kernels/elementwise/map_loops.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"

namespace vivace {

// The kernels' names for the functions of elementwise ops.

inline MapFn MapFnOf(UnaryFn fn) {
  static_assert(static_cast<int>(UnaryFn::kLgamma) == static_cast<int>(MapFn::kLgamma));
  return static_cast<MapFn>(fn);
}

// For floats, and for bools that are held as 0 and 1.
inline std::optional<Arithmetic> ArithmeticOf(BinaryFn fn) {
  switch (fn) {
    case BinaryFn::kAdd:
      return Arithmetic::kAdd;
    case BinaryFn::kSub:
      return Arithmetic::kSubtract;
    case BinaryFn::kMul:
      return Arithmetic::kMultiply;
    case BinaryFn::kDiv:
      return Arithmetic::kDivide;
    case BinaryFn::kPow:
      return Arithmetic::kPower;
    case BinaryFn::kAtan2:
      return Arithmetic::kAtan2;
    case BinaryFn::kAnd:
    case BinaryFn::kMin:
      return Arithmetic::kMinimum;
    case BinaryFn::kOr:
    case BinaryFn::kMax:
      return Arithmetic::kMaximum;
    case BinaryFn::kEqual:
      return Arithmetic::kEqual;
    case BinaryFn::kXor:
    case BinaryFn::kNotEqual:
      return Arithmetic::kNotEqual;
    case BinaryFn::kLess:
      return Arithmetic::kLess;
    case BinaryFn::kLessEqual:
      return Arithmetic::kLessEqual;
    default:
      return std::nullopt;
  }
}

}  // namespace vivace
