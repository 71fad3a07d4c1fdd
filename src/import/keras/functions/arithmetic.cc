#include <cmath>
#include <limits>

#include "import/keras/functions/common.h"

namespace vivace::keras {
namespace {

using enum BinaryFn;
using enum UnaryFn;

template <UnaryFn kFn>
Object OfNumber(const Call& call) {
  return Unary(kFn, call.value(0));
}

template <UnaryFn kFn>
Object OfFloat(const Call& call) {
  return Unary(kFn, call.floats(0));
}

Values Pair(const Call& call) {
  // TensorFlow gives an array the dtype of the tensor beside it, even if that holds integers.
  if (!call.version.AtLeast(3) && call[0].is_tensor() && call[1].is_sequence()) {
    return {call.value(0), call[1].ToValue(call.value(0).dtype())};
  }
  return Promoted({call[0], call[1]});
}

template <BinaryFn kFn, bool kSwapped = false>
Object OfPair(const Call& call) {
  const Values pair = Pair(call);
  return Binary(kFn, pair[kSwapped], pair[!kSwapped]);
}

template <BinaryFn kFn>
Object Logical(const Call& call) {
  return Binary(kFn, Cast(call.value(0), DType::kBool), Cast(call.value(1), DType::kBool));
}

// TensorFlow divides integers as doubles, and Keras 3 as floats.
Object Divide(const Call& call) {
  const Values pair = Pair(call);
  const DType given = pair[0].dtype();
  const bool as_double = !call.version.AtLeast(3) && SizeOf(given) >= 4;
  const DType dtype = IsFloat(given) ? given : as_double ? DType::kFloat64 : DType::kFloat32;
  return Cast(pair[0], dtype) / Cast(pair[1], dtype);
}

Object DivideNoNan(const Call& call) {
  const Values pair = Pair(call);
  const Value zero = Scalar(0, pair[0].dtype());
  return Select(Equal(pair[1], zero), zero, pair[0] / pair[1]);
}

Object BiasAdd(const Call& call) {
  const Values pair = Pair(call);
  const std::string format = call[2].Or("channels_last").AsString();
  Value bias = pair[1];
  if (format.starts_with("NC") || format == "channels_first") {
    bias = MoveAxis(bias, -1, 0);
    while (bias.rank() < pair[0].rank() - 1) bias = ExpandDims(bias, -1);
  }
  return pair[0] + bias;
}

Object SquaredDifference(const Call& call) { return Square(OfPair<kSub>(call).ToValue()); }

Object AddN(const Call& call) {
  Value sum;
  for (const Value x : Promoted(call[0].Flatten())) sum = sum ? sum + x : x;
  return sum;
}

Object Clip(const Call& call) {
  if (call[1].is_number() && call[2].is_number() && IsFloat(call.value(0).dtype()) &&
      call[1].AsDouble() <= call[2].AsDouble()) {
    return Activate(call.value(0), Activation::Clamp(call[1].AsDouble(), call[2].AsDouble()));
  }
  Object y = call[0];
  if (!call[2].is_none()) y = OfPair<kMin>({{y, call[2]}, call.version});
  if (!call[1].is_none()) y = OfPair<kMax>({{y, call[1]}, call.version});
  return y.ToValue();
}

Object Round(const Call& call) {
  const double scale = std::pow(10, call[1].Or(0).AsDouble());
  return scale == 1 ? Unary(kRound, call.value(0)) : Unary(kRound, call.floats(0) * scale) / scale;
}

Object Choose(const Call& call) {
  if (call[1].is_none()) Fail<UnsupportedError>("it is computed only with three arguments");
  const Values pair = Promoted({call[1], call[2]});
  return Select(Cast(call.value(0), DType::kBool), pair[0], pair[1]);
}

// A condition with fewer axes picks whole rows.
Object ChooseRows(const Call& call) {
  Value condition = call.value(0);
  while (condition.rank() < call.value(1).rank()) condition = ExpandDims(condition, -1);
  return Choose({{condition, call[1], call[2]}});
}

Object CastTo(const Call& call) {
  const DType dtype = call[1].Or("float32").AsDType();
  return Cast(call[0].ToValue(dtype), dtype);
}

Value Infinity(Value like) { return Scalar(std::numeric_limits<double>::infinity(), like.dtype()); }
Object IsNan(const Call& call) { return NotEqual(call.value(0), call.value(0)); }
Object IsInf(const Call& call) { return Equal(Abs(call.floats(0)), Infinity(call.floats(0))); }
Object IsFinite(const Call& call) { return Less(Abs(call.floats(0)), Infinity(call.floats(0))); }

// Keras 2's backend clips at zero first.
Object ClippedSqrt(const Call& call) { return Sqrt(Relu(call.floats(0))); }

constexpr std::string_view kOne = "x|input|features";
constexpr std::string_view kTwo = "x|x1|a y|x2|b incompatible_shape_error";

constexpr FunctionKind kFunctions[] = {
    {"add operator.add raw.AddV2", kTwo, OfPair<kAdd>},
    {"tf.bias_add K.bias_add", "value|x bias data_format", BiasAdd},
    {"subtract operator.sub raw.Sub", kTwo, OfPair<kSub>},
    {"multiply operator.mul tf.scalar_mul raw.Mul", kTwo, OfPair<kMul>},
    {"divide true_divide tf.truediv operator.truediv tf.realdiv raw.RealDiv", kTwo, Divide},
    {"divide_no_nan raw.DivNoNan", kTwo, DivideNoNan},
    {"floor_divide tf.floordiv tf.floor_div operator.floordiv", kTwo, OfPair<kFloorDiv>},
    {"mod tf.floormod tf.floor_mod operator.mod", kTwo, OfPair<kFloorMod>},
    {"tf.truncatemod raw.Mod", kTwo, OfPair<kMod>},
    {"pow power operator.pow", "x|x1 y|x2|a", OfPair<kPow>},
    {"maximum", kTwo, OfPair<kMax>},
    {"minimum", kTwo, OfPair<kMin>},
    {"tf.atan2 ops.arctan2", "y|x1 x|x2", OfPair<kAtan2>},
    {"tf.squared_difference", kTwo, SquaredDifference},
    {"tf.add_n", "*inputs", AddN},

    {"equal operator.eq", "x|x1|self y|x2|other incompatible_shape_error", OfPair<kEqual>},
    {"not_equal operator.ne", "x|x1|self y|x2|other incompatible_shape_error", OfPair<kNotEqual>},
    {"less operator.lt", kTwo, OfPair<kLess>},
    {"less_equal operator.le", kTwo, OfPair<kLessEqual>},
    {"greater operator.gt", kTwo, OfPair<kLess, true>},
    {"greater_equal operator.ge", kTwo, OfPair<kLessEqual, true>},
    {"logical_and", kTwo, Logical<kAnd>},
    {"logical_or", kTwo, Logical<kOr>},
    {"logical_xor", kTwo, Logical<kXor>},
    {"logical_not", kOne,
     [](const Call& call) -> Object { return Not(Cast(call.value(0), DType::kBool)); }},
    {"ops.bitwise_and operator.and_", kTwo, OfPair<kAnd>},
    {"ops.bitwise_or operator.or_", kTwo, OfPair<kOr>},
    {"ops.bitwise_xor operator.xor", kTwo, OfPair<kXor>},
    {"ops.bitwise_not operator.invert", kOne,
     [](const Call& call) -> Object { return Not(call.value(0)); }},
    {"tf.is_nan ops.isnan", kOne, IsNan},
    {"tf.is_inf ops.isinf", kOne, IsInf},
    {"tf.is_finite ops.isfinite", kOne, IsFinite},

    {"negative operator.neg raw.Neg", kOne, OfNumber<kNeg>},
    {"abs ops.absolute operator.abs", kOne, OfNumber<kAbs>},
    {"sign", kOne, OfNumber<kSign>},
    {"floor", kOne, OfFloat<kFloor>},
    {"ceil", kOne, OfFloat<kCeil>},
    {"round rint", "x decimals", Round},
    {"square", kOne, [](const Call& call) -> Object { return Square(call.value(0)); }},
    {"reciprocal", kOne, [](const Call& call) -> Object { return 1 / call.floats(0); }},
    {"exp", kOne, [](const Call& call) -> Object { return Exp(call.floats(0)); }},
    {"ops.log2", kOne,
     [](const Call& call) -> Object { return Log(call.floats(0)) / std::log(2); }},
    {"ops.log10", kOne,
     [](const Call& call) -> Object { return Log(call.floats(0)) / std::log(10); }},
    {"sqrt", kOne, OfFloat<kSqrt>},
    {"K.sqrt", kOne, ClippedSqrt},
    {"rsqrt", kOne, OfFloat<kRsqrt>},
    {"log", kOne, OfFloat<kLog>},
    {"log1p", kOne, OfFloat<kLog1p>},
    {"expm1", kOne, OfFloat<kExpm1>},
    {"sin", kOne, OfFloat<kSin>},
    {"cos", kOne, OfFloat<kCos>},
    {"tan", kOne, OfFloat<kTan>},
    {"sinh", kOne, OfFloat<kSinh>},
    {"cosh", kOne, OfFloat<kCosh>},
    {"tf.asin ops.arcsin", kOne, OfFloat<kAsin>},
    {"tf.acos ops.arccos", kOne, OfFloat<kAcos>},
    {"tf.atan ops.arctan", kOne, OfFloat<kAtan>},
    {"tf.asinh ops.arcsinh", kOne, OfFloat<kAsinh>},
    {"tf.acosh ops.arccosh", kOne, OfFloat<kAcosh>},
    {"tf.atanh ops.arctanh", kOne, OfFloat<kAtanh>},
    {"erf", kOne, OfFloat<kErf>},
    {"erfc", kOne, OfFloat<kErfc>},
    {"tf.lgamma", kOne, OfFloat<kLgamma>},

    {"clip tf.clip_by_value", "x|t x_min|min_value|clip_value_min x_max|max_value|clip_value_max",
     Clip},
    {"where tf.where_v2 raw.SelectV2", "condition x|x1 y|x2", Choose},
    {"K.switch raw.Select", "condition then_expression|x else_expression|y", ChooseRows},
    {"cast K.cast_to_floatx", "x dtype|DstT", CastTo},
};

}  // namespace

FunctionTable ArithmeticFunctions() { return kFunctions; }

}  // namespace vivace::keras
