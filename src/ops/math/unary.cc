#include "ops/math/unary.h"

#include <cmath>
#include <limits>

#include "ops/common.h"
#include "ops/math/binary.h"

namespace vivace {
namespace {

struct Definition {
  std::string_view name;
  double (*compute)(double);
};

// In the order of UnaryFn.
constexpr Definition kDefinitions[] = {
    {"neg", [](double x) { return -x; }},
    {"abs", std::fabs},
    {"sign", [](double x) { return x > 0   ? 1
                                   : x < 0 ? -1
                                           : x; }},
    {"floor", std::floor},
    {"ceil", std::ceil},
    {"round",
     [](double x) { return std::isinf(x) ? x : std::copysign(x - std::remainder(x, 1), x); }},
    {"sqrt", std::sqrt},
    {"rsqrt", [](double x) { return 1 / std::sqrt(x); }},
    {"log", std::log},
    {"log1p", std::log1p},
    {"expm1", std::expm1},
    {"sin", std::sin},
    {"cos", std::cos},
    {"tan", std::tan},
    {"asin", std::asin},
    {"acos", std::acos},
    {"atan", std::atan},
    {"sinh", std::sinh},
    {"cosh", std::cosh},
    {"asinh", std::asinh},
    {"acosh", std::acosh},
    {"atanh", std::atanh},
    {"erf", std::erf},
    {"erfc", std::erfc},
    {"lgamma",
     [](double x) {
       int sign = 0;
       return lgamma_r(x, &sign);  // std::lgamma writes the sign to a global.
     }},
};
static_assert(std::size(kDefinitions) == static_cast<size_t>(UnaryFn::kLgamma) + 1);

template <typename F>
void MapFloats(const TensorView& from, const TensorView& to, const F& compute) {
  VisitFloat(from.dtype(), [&]<typename T>(T) {
    const T* x = from.data<T>();
    T* y = to.data<T>();
    for (int64_t i = 0; i < from.size(); ++i) y[i] = static_cast<T>(compute(x[i]));
  });
}

Value UnaryOnIntegers(UnaryFn fn, Value x) {
  const Value zero = Scalar(0, x.dtype());
  switch (fn) {
    case UnaryFn::kNeg:
      return zero - x;
    case UnaryFn::kAbs:
      return Select(Less(x, zero), zero - x, x);
    case UnaryFn::kSign:
      return Cast(Less(zero, x), x.dtype()) - Cast(Less(x, zero), x.dtype());
    default:
      return x;  // Rounding.
  }
}

}  // namespace

std::string UnaryOp::Attributes() const {
  return std::string(kDefinitions[static_cast<size_t>(fn)].name);
}

void UnaryOp::Evaluate(Frame& frame) const {
  MapFloats(frame.input(0), frame.output(), kDefinitions[static_cast<size_t>(fn)].compute);
}

void ActivateOp::Evaluate(Frame& frame) const {
  MapFloats(frame.input(0), frame.output(), activation);
}

void ActivateInPlace(const Activation& activation, const TensorView& tensor) {
  if (activation.kind != Activation::kLinear) MapFloats(tensor, tensor, activation);
}

void CastOp::Evaluate(Frame& frame) { Convert(frame.input(0), frame.output()); }

Dims CastOp::Contents(const Inference& shapes) const {
  // A size is taken to fit in an int32, as TensorFlow's graphs take it to.
  Dims contents = shapes.contents(0);
  for (Dim& dim : contents) {
    if (to == DType::kInt32 && dim.known()) dim = static_cast<int32_t>(dim.value());
  }
  return contents;
}

Value Unary(UnaryFn fn, Value x) {
  if (IsInteger(x.dtype()) && fn <= UnaryFn::kRound) return UnaryOnIntegers(fn, x);
  const Value wide = WidenedFloat(x);
  return Cast(Emit(UnaryOp{{}, fn}, {wide}, wide.dtype()), x.dtype());
}

Value Activate(Value x, const Activation& activation) {
  if (activation.kind == Activation::kLinear) return x;
  if (IsInteger(x.dtype()) && activation.kind == Activation::kRelu) {
    return Maximum(x, Scalar(0, x.dtype()));
  }
  if (IsInteger(x.dtype()) && activation.kind == Activation::kClamp) {
    return Minimum(Maximum(x, Scalar(activation.alpha, x.dtype())),
                   Scalar(activation.beta, x.dtype()));
  }
  const Value wide = WidenedFloat(x);
  return Cast(Emit(ActivateOp{{}, activation}, {wide}, wide.dtype()), x.dtype());
}

Value Cast(Value x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (x.dtype() == DType::kString || dtype == DType::kString) {
    Fail<InputError>("{} cannot be cast to {}", x.dtype(), dtype);
  }
  return Emit(CastOp{{}, dtype}, {x}, dtype);
}

}  // namespace vivace
