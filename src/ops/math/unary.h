#pragma once

#include "base/activation.h"
#include "graph/graph.h"

namespace vivace {

enum class UnaryFn : uint8_t {
  // For any number.
  kNeg,
  kAbs,
  kSign,
  kFloor,
  kCeil,
  kRound,  // Ties go to even.
  // For floats.
  kSqrt,
  kRsqrt,
  kLog,
  kLog1p,
  kExpm1,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
  kErf,
  kErfc,
  kLgamma,
};

Value Unary(UnaryFn fn, Value x);
inline Value Neg(Value x) { return Unary(UnaryFn::kNeg, x); }
inline Value Abs(Value x) { return Unary(UnaryFn::kAbs, x); }
inline Value Floor(Value x) { return Unary(UnaryFn::kFloor, x); }
inline Value Sqrt(Value x) { return Unary(UnaryFn::kSqrt, x); }
inline Value Rsqrt(Value x) { return Unary(UnaryFn::kRsqrt, x); }
inline Value Log(Value x) { return Unary(UnaryFn::kLog, x); }

// For floats. Relu and clamp also take integers.
Value Activate(Value x, const Activation& activation);
inline Value Relu(Value x) { return Activate(x, {Activation::kRelu}); }
inline Value Sigmoid(Value x) { return Activate(x, {Activation::kSigmoid}); }
inline Value Tanh(Value x) { return Activate(x, {Activation::kTanh}); }
inline Value Exp(Value x) { return Activate(x, {Activation::kExp}); }

// As Convert in base/convert.h.
Value Cast(Value x, DType dtype);

// What ops share that work on each element of one tensor.
struct ElementwiseOp {
  static void Infer(Inference& shapes) { shapes.Set(0, shapes.dims(0)); }
  static bool KeepsRowsApart(const Node& /*node*/) { return true; }
};

struct UnaryOp : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "Unary"};
  UnaryFn fn;

  std::string Attributes() const;
  void Evaluate(Frame& frame) const;
};

struct ActivateOp : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "Activate"};
  Activation activation;

  std::string Attributes() const { return ToString(activation); }
  void Evaluate(Frame& frame) const;
};

struct CastOp : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "Cast"};
  DType to;

  std::string Attributes() const { return std::string(NameOf(to)); }
  static void Evaluate(Frame& frame);
  Dims Contents(const Inference& shapes) const;
};

// For the reference loops of ops with a fused activation. `tensor` holds floats, unless it is
// linear.
void ActivateInPlace(const Activation& activation, const TensorView& tensor);

}  // namespace vivace
