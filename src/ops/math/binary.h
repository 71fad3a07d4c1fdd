#pragma once

#include "base/activation.h"
#include "graph/graph.h"

namespace vivace {

// Ops on the elements of several tensors. The operands have one dtype, and broadcast as in NumPy.
// Integers wrap, and dividing one by zero is an InputError.

enum class BinaryFn : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,  // Truncates integers.
  kFloorDiv,
  kMod,       // Takes the sign of the dividend.
  kFloorMod,  // Takes the sign of the divisor.
  kPow,
  kMin,  // Min and max give NaN if either operand is.
  kMax,
  kAtan2,  // For floats.
  kAnd,    // And, or and xor are for bools, and for the bits of integers.
  kOr,
  kXor,
  kShiftLeft,  // For integers. The count is clamped to the width less one.
  kShiftRight,
  kEqual,  // From here on the result is bool. Equal and not-equal also take bools and strings.
  kNotEqual,
  kLess,
  kLessEqual,
};

Value Binary(BinaryFn fn, Value a, Value b);

inline Value Add(Value a, Value b) { return Binary(BinaryFn::kAdd, a, b); }
inline Value Sub(Value a, Value b) { return Binary(BinaryFn::kSub, a, b); }
inline Value Mul(Value a, Value b) { return Binary(BinaryFn::kMul, a, b); }
inline Value Div(Value a, Value b) { return Binary(BinaryFn::kDiv, a, b); }
inline Value Pow(Value a, Value b) { return Binary(BinaryFn::kPow, a, b); }
inline Value Minimum(Value a, Value b) { return Binary(BinaryFn::kMin, a, b); }
inline Value Maximum(Value a, Value b) { return Binary(BinaryFn::kMax, a, b); }
inline Value And(Value a, Value b) { return Binary(BinaryFn::kAnd, a, b); }
inline Value Or(Value a, Value b) { return Binary(BinaryFn::kOr, a, b); }
inline Value Equal(Value a, Value b) { return Binary(BinaryFn::kEqual, a, b); }
inline Value NotEqual(Value a, Value b) { return Binary(BinaryFn::kNotEqual, a, b); }
inline Value Less(Value a, Value b) { return Binary(BinaryFn::kLess, a, b); }
inline Value LessEqual(Value a, Value b) { return Binary(BinaryFn::kLessEqual, a, b); }
inline Value Greater(Value a, Value b) { return Less(b, a); }
inline Value GreaterEqual(Value a, Value b) { return LessEqual(b, a); }
inline Value Square(Value x) { return Mul(x, x); }
Value Not(Value x);  // Of a bool, or of each bit of an integer.

// `a` where `condition` holds, else `b`. For any dtype.
Value Select(Value condition, Value a, Value b);

// A number takes the dtype of the value beside it.
inline Value operator+(Value a, Value b) { return Add(a, b); }
inline Value operator-(Value a, Value b) { return Sub(a, b); }
inline Value operator*(Value a, Value b) { return Mul(a, b); }
inline Value operator/(Value a, Value b) { return Div(a, b); }
Value operator+(Value a, double b);
Value operator-(Value a, double b);
Value operator*(Value a, double b);
Value operator/(Value a, double b);
Value operator-(double a, Value b);
Value operator/(double a, Value b);
inline Value operator+(double a, Value b) { return b + a; }
inline Value operator*(double a, Value b) { return b * a; }

struct BinaryOp {
  static constexpr OpTraits kTraits = {.name = "Binary"};
  BinaryFn fn;
  Activation activation;  // Fused in by a pass.

  std::string Attributes() const;
  static void Infer(Inference& shapes);
  void Evaluate(Frame& frame) const;
  Dims Contents(const Inference& shapes) const;
  static bool KeepsRowsApart(const Node& node);
};

struct SelectOp {
  static constexpr OpTraits kTraits = {.name = "Select"};

  static void Infer(Inference& shapes);
  static void Evaluate(Frame& frame);
  static bool KeepsRowsApart(const Node& node);
};

}  // namespace vivace
