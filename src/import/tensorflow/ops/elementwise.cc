#include <cmath>
#include <limits>

#include "import/tensorflow/ops/families.h"
#include "ops/control/effects.h"
#include "ops/math/bins.h"
#include "ops/math/complex.h"
#include "ops/text/join.h"

namespace vivace::tensorflow {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <UnaryFn kFn>
Results Of(const Call& op) {
  return Unary(kFn, op[0]);
}
template <BinaryFn kFn>
Results Of(const Call& op) {
  return Binary(kFn, op[0], op[1]);
}
template <Activation::Kind kKind>
Results Of(const Call& op) {
  return Activate(op[0], {kKind});
}

bool IsComplex(Value x) { return x.dtype() == DType::kComplex64; }
Value IsZero(Value x) { return Equal(x, Like(x, 0)); }
Value IsFinite(Value x) { return Less(Abs(x), Like(x, kInfinity)); }
Value Conjugate(Value z) { return IsComplex(z) ? Complex(RealPart(z), Neg(ImaginaryPart(z))) : z; }

Value JoinStrings(Value a, Value b) {
  const Value shape = ShapeOf(Equal(a, b));
  return StringJoin({BroadcastTo(a, shape), BroadcastTo(b, shape)}, "");
}

Value Plus(Value a, Value b) {
  if (a.dtype() == DType::kString) return JoinStrings(a, b);
  if (!IsComplex(a)) return a + b;
  return Complex(RealPart(a) + RealPart(b), ImaginaryPart(a) + ImaginaryPart(b));
}

Value Minus(Value a, Value b) {
  if (!IsComplex(a)) return a - b;
  return Complex(RealPart(a) - RealPart(b), ImaginaryPart(a) - ImaginaryPart(b));
}

Value Times(Value a, Value b) {
  if (!IsComplex(a)) return a * b;
  return Complex(RealPart(a) * RealPart(b) - ImaginaryPart(a) * ImaginaryPart(b),
                 RealPart(a) * ImaginaryPart(b) + ImaginaryPart(a) * RealPart(b));
}

Value Over(Value a, Value b) {
  if (!IsComplex(a)) return a / b;
  const Value scaled = Times(a, Conjugate(b));
  const Value norm = Square(RealPart(b)) + Square(ImaginaryPart(b));
  return Complex(RealPart(scaled) / norm, ImaginaryPart(scaled) / norm);
}

Value Negated(Value x) {
  return IsComplex(x) ? Complex(Neg(RealPart(x)), Neg(ImaginaryPart(x))) : Neg(x);
}

Value Exponential(Value x) {
  if (!IsComplex(x)) return Exp(x);
  const Value angle = ImaginaryPart(x);
  const Value radius = Exp(RealPart(x));
  return Complex(radius * Unary(UnaryFn::kCos, angle), radius * Unary(UnaryFn::kSin, angle));
}

// `result`, but zero wherever `guard` is.
Value UnlessZero(Value guard, Value result) {
  return Select(IsZero(guard), Like(result, 0), result);
}

Results TruncateDiv(const Call& op) {
  const Value ratio = op[0] / op[1];
  if (!IsFloat(ratio.dtype())) return ratio;
  return Select(Less(ratio, Like(ratio, 0)), Unary(UnaryFn::kCeil, ratio), Floor(ratio));
}

Results AddN(const Call& op) {
  Value sum = op[0];
  for (const Value term : op.Inputs(1)) sum = Plus(sum, term);
  return sum;
}

Results CastTo(const Call& op) {
  if (op.Flag("Truncate")) Fail<UnsupportedError>("it truncates instead of rounding");
  return Cast(op[0], op.Type("DstT"));
}

// A condition that is a vector picks whole rows.
Results SelectRows(const Call& op) {
  Value condition = op[0];
  if (condition.ranked() && condition.rank() != 1) return Select(condition, op[1], op[2]);
  const Value choice = op[1].ranked() ? op[1] : op[2];
  if (condition.ranked() && choice.ranked()) {
    while (condition.rank() < choice.rank()) condition = ExpandDims(condition, -1);
    return Select(condition, op[1], op[2]);
  }
  const Value extra_axes = SizeOf(ShapeOf(choice), 0) - SizeOf(ShapeOf(condition), 0);
  const Value ones = Fill(MakeShape({extra_axes}), 1, DType::kInt64);
  return Select(Reshape(condition, Concat({ShapeOf(condition), ones}, 0)), op[1], op[2]);
}

// Without the error, tensors that do not broadcast are simply unequal.
template <BinaryFn kFn>
Results Compare(const Call& op) {
  try {
    return Binary(kFn, op[0], op[1]);
  } catch (const InputError&) {
    if (op.Flag("incompatible_shape_error", true)) throw;
    return Scalar(kFn == BinaryFn::kNotEqual ? 1 : 0, DType::kBool);
  }
}

Results CheckNumerics(const Call& op) {
  Assert(IsFinite(op[0]), op.Text("message") + ": a value is NaN or infinite");
  return op[0];
}

// Rounds to the nearest of 2^bits levels, which are moved so that zero is one of them.
Value FakeQuantize(const Call& op, Value x, Value low, Value high) {
  const double first = op.Flag("narrow_range") ? 1 : 0;
  const double last = std::ldexp(1, static_cast<int>(op.Int("num_bits", 8))) - 1;
  const Value scale = (high - low) / (last - first);
  const Value zero = Floor(Activate(first - low / scale, Activation::Clamp(first, last)) + 0.5);
  const Value lowest = (first - zero) * scale;
  const Value clamped = Maximum(Minimum(x, (last - zero) * scale), lowest);
  const Value level = Floor((clamped - lowest) * ((last - first) / (high - low)) + 0.5);
  return UnlessZero(Abs(low) + Abs(high), level * scale + lowest);
}

Results FakeQuantizeByAttributes(const Call& op) {
  return FakeQuantize(op, op[0], Like(op[0], op.Float("min", -6)), Like(op[0], op.Float("max", 6)));
}

constexpr OpDef kOps[] = {
    {"Abs", Of<UnaryFn::kAbs>},
    {"Acos", Of<UnaryFn::kAcos>},
    {"Acosh", Of<UnaryFn::kAcosh>},
    {"Asin", Of<UnaryFn::kAsin>},
    {"Asinh", Of<UnaryFn::kAsinh>},
    {"Atan", Of<UnaryFn::kAtan>},
    {"Atanh", Of<UnaryFn::kAtanh>},
    {"Ceil", Of<UnaryFn::kCeil>},
    {"Cos", Of<UnaryFn::kCos>},
    {"Cosh", Of<UnaryFn::kCosh>},
    {"Erf", Of<UnaryFn::kErf>},
    {"Erfc", Of<UnaryFn::kErfc>},
    {"Exp", OfOne<Exponential>},
    {"Expm1", Of<UnaryFn::kExpm1>},
    {"Floor", Of<UnaryFn::kFloor>},
    {"Lgamma", Of<UnaryFn::kLgamma>},
    {"Log", Of<UnaryFn::kLog>},
    {"Log1p", Of<UnaryFn::kLog1p>},
    {"Neg", OfOne<Negated>},
    {"Round Rint", Of<UnaryFn::kRound>},
    {"Rsqrt", Of<UnaryFn::kRsqrt>},
    {"Sign", Of<UnaryFn::kSign>},
    {"Sin", Of<UnaryFn::kSin>},
    {"Sinh", Of<UnaryFn::kSinh>},
    {"Sqrt", Of<UnaryFn::kSqrt>},
    {"Square", [](const Call& op) -> Results { return Times(op[0], op[0]); }},
    {"Tan", Of<UnaryFn::kTan>},
    {"Reciprocal Inv", [](const Call& op) -> Results { return 1 / op[0]; }},

    {"Relu", Of<Activation::kRelu>},
    {"Sigmoid", Of<Activation::kSigmoid>},
    {"Softplus", Of<Activation::kSoftplus>},
    {"Softsign", Of<Activation::kSoftsign>},
    {"Tanh", Of<Activation::kTanh>},
    {"Relu6", [](const Call& op) -> Results { return Activate(op[0], Activation::Clamp(0, 6)); }},
    {"Elu", [](const Call& op) -> Results { return Activate(op[0], Activation::Elu()); }},
    {"Selu", [](const Call& op) -> Results { return Activate(op[0], Activation::Selu()); }},
    {"LeakyRelu",
     [](const Call& op) -> Results {
       return Activate(op[0], Activation::LeakyRelu(op.Float("alpha", 0.2)));
     }},

    {"Add AddV2", OfTwo<Plus>},
    {"AddN AccumulateNV2", AddN},
    {"Sub", OfTwo<Minus>},
    {"Mul", OfTwo<Times>},
    {"Div RealDiv", OfTwo<Over>},
    {"TruncateDiv", TruncateDiv},
    {"FloorDiv", Of<BinaryFn::kFloorDiv>},
    {"Mod TruncateMod", Of<BinaryFn::kMod>},
    {"FloorMod", Of<BinaryFn::kFloorMod>},
    {"Pow", OfTwo<Pow>},
    {"Minimum", OfTwo<Minimum>},
    {"Maximum", OfTwo<Maximum>},
    {"Atan2", Of<BinaryFn::kAtan2>},
    {"SquaredDifference", [](const Call& op) -> Results { return Square(op[0] - op[1]); }},
    {"DivNoNan", [](const Call& op) -> Results { return UnlessZero(op[1], op[0] / op[1]); }},
    {"MulNoNan", [](const Call& op) -> Results { return UnlessZero(op[1], op[0] * op[1]); }},
    {"Xdivy", [](const Call& op) -> Results { return UnlessZero(op[0], op[0] / op[1]); }},
    {"Xlogy", [](const Call& op) -> Results { return UnlessZero(op[0], op[0] * Log(op[1])); }},
    {"Xlog1py",
     [](const Call& op) -> Results {
       return UnlessZero(op[0], op[0] * Unary(UnaryFn::kLog1p, op[1]));
     }},
    {"ClipByValue",
     [](const Call& op) -> Results { return Maximum(Minimum(op[0], op[2]), op[1]); }},

    {"LogicalNot Invert", OfOne<Not>},
    {"LogicalAnd BitwiseAnd", OfTwo<And>},
    {"LogicalOr BitwiseOr", OfTwo<Or>},
    {"BitwiseXor", Of<BinaryFn::kXor>},
    {"LeftShift", Of<BinaryFn::kShiftLeft>},
    {"RightShift", Of<BinaryFn::kShiftRight>},
    {"Equal", Compare<BinaryFn::kEqual>},
    {"NotEqual", Compare<BinaryFn::kNotEqual>},
    {"Less", OfTwo<Less>},
    {"LessEqual", OfTwo<LessEqual>},
    {"Greater", OfTwo<Greater>},
    {"GreaterEqual", OfTwo<GreaterEqual>},
    {"ApproximateEqual",
     [](const Call& op) -> Results {
       return Less(Abs(op[0] - op[1]), Like(op[0], op.Float("tolerance", 1e-5)));
     }},
    {"IsFinite", OfOne<IsFinite>},
    {"IsInf", [](const Call& op) -> Results { return Equal(Abs(op[0]), Like(op[0], kInfinity)); }},
    {"IsNan", [](const Call& op) -> Results { return NotEqual(op[0], op[0]); }},
    {"CheckNumerics CheckNumericsV2", CheckNumerics},
    {"Select", SelectRows},
    {"SelectV2", [](const Call& op) -> Results { return Select(op[0], op[1], op[2]); }},

    {"Cast", CastTo},
    {"Bitcast", [](const Call& op) -> Results { return Bitcast(op[0], op.Type("type")); }},
    {"Bucketize",
     [](const Call& op) -> Results { return Bucketize(op[0], op.Floats("boundaries")); }},
    {"FakeQuantWithMinMaxArgs", FakeQuantizeByAttributes},
    {"FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel",
     [](const Call& op) -> Results { return FakeQuantize(op, op[0], op[1], op[2]); }},

    {"Complex", OfTwo<Complex>},
    {"Real", OfOne<RealPart>},
    {"Imag", OfOne<ImaginaryPart>},
    {"ComplexAbs", OfOne<Magnitude>},
    {"Conj", OfOne<Conjugate>},
    {"ConjugateTranspose",
     [](const Call& op) -> Results { return Transpose(Conjugate(op[0]), op.KnownSizes(1)); }},
    {"Angle",
     [](const Call& op) -> Results {
       return Binary(BinaryFn::kAtan2, ImaginaryPart(op[0]), RealPart(op[0]));
     }},
};

}  // namespace

OpTable ElementwiseOps() { return kOps; }

}  // namespace vivace::tensorflow
