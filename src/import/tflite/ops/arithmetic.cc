// Ops on each element, and products of matrices.

#include "formats/flat.h"
#include "graph/builder.h"
#include "import/tflite/op_table.h"
#include "ops/array/slice.h"
#include "ops/math/binary.h"
#include "ops/math/bins.h"
#include "ops/math/complex.h"
#include "ops/math/fourier.h"
#include "ops/math/matmul.h"
#include "ops/math/unary.h"

namespace vivace::tflite {
namespace {

template <UnaryFn kFn>
Value OfOne(Operation& op) {
  return Unary(kFn, op.Real(0));
}

template <Value (*kFunction)(Value)>
Value Apply(Operation& op) {
  return kFunction(op.Real(0));
}

template <BinaryFn kFn>
Value OfTwo(Operation& op) {
  const Value a = op.Real(0);
  return Binary(kFn, a, op.Real(1));
}

template <BinaryFn kFn>
Value Swapped(Operation& op) {
  const Value b = op.Real(0);
  return Binary(kFn, op.Real(1), b);
}

template <BinaryFn kFn, typename Options>
Value Fused(Operation& op) {
  return Activate(OfTwo<kFn>(op), op.Options<Options>().activation());
}

Value SquaredDifference(Operation& op) { return Square(OfTwo<BinaryFn::kSub>(op)); }

Value AddN(Operation& op) {
  Value sum = op.Real(0);
  for (int i = 1; i < op.input_count(); ++i) sum = sum + op.Real(i);
  return sum;
}

Value CastTo(Operation& op) { return Cast(op.Input(0), op.OutputType()); }
Value BitcastTo(Operation& op) { return Bitcast(op.Input(0), op.OutputType()); }

Value SelectV2(Operation& op) { return Select(op.Input(0), op.Input(1), op.Input(2)); }

// A vector of conditions picks whole rows.
Value SelectV1(Operation& op) {
  Value condition = op.Input(0);
  if (condition.rank() == 1) {
    while (condition.rank() < op.Input(1).rank()) condition = ExpandDims(condition, -1);
  }
  return Select(condition, op.Input(1), op.Input(2));
}

Value Buckets(Operation& op) {
  return Bucketize(op.Input(0), Numbers(op.Options<schema::Bucketize>().boundaries()));
}

Value Rfft2d(Operation& op) { return RealFourier(op.Input(0), op.Input(1)); }

// The weights are (outputs, inputs), and the input is cut into rows of that length.
Value FullyConnected(Operation& op) {
  const auto& options = op.Options<schema::FullyConnected>();
  if (options.weights_format() != 0) Fail<UnsupportedError>("its weights are shuffled");
  const Value weights = op.Input(1);
  if (weights.rank() != 2) Fail<FormatError>("its weights have shape {}", weights.dims());
  Value x = op.Input(0);
  if (!options.keep_num_dims() && !(x.ranked() && x.rank() == 2 && x.dim(1) == weights.dim(1))) {
    x = Reshape(x, {-1, SizeOf(weights, 1)});
  }
  x = AsReal(x, op.InputInfo(0));
  const Value y = weights.is_constant() ? MatMul(x, op.Weights(1, {1, 0}))
                                        : MatMul(x, op.Weights(1), {.b = true});
  return Activate(op.AddBias(y, 2, 0, 1), options.activation());
}

Value BatchMatMul(Operation& op) {
  const auto& options = op.Options<schema::BatchMatMul>();
  const Value a = op.Real(0);
  return MatMul(a, op.Weights(1), {options.adj_x(), options.adj_y()});
}

constexpr OpKind kOps[] = {
    {"ABS", OfOne<UnaryFn::kAbs>},
    {"ADD", Fused<BinaryFn::kAdd, schema::Add>},
    {"ADD_N", AddN},
    {"ATAN2", OfTwo<BinaryFn::kAtan2>},
    {"BATCH_MATMUL", BatchMatMul},
    {"BITCAST", BitcastTo},
    {"BITWISE_XOR", OfTwo<BinaryFn::kXor>},
    {"BUCKETIZE", Buckets},
    {"CAST", CastTo},
    {"CEIL", OfOne<UnaryFn::kCeil>},
    {"COMPLEX_ABS", Apply<Magnitude>},
    {"COS", OfOne<UnaryFn::kCos>},
    {"DIV", Fused<BinaryFn::kDiv, schema::Div>},
    {"EQUAL", OfTwo<BinaryFn::kEqual>},
    {"FLOOR", OfOne<UnaryFn::kFloor>},
    {"FLOOR_DIV", OfTwo<BinaryFn::kFloorDiv>},
    {"FLOOR_MOD", OfTwo<BinaryFn::kFloorMod>},
    {"FULLY_CONNECTED", FullyConnected},
    {"GREATER", Swapped<BinaryFn::kLess>},
    {"GREATER_EQUAL", Swapped<BinaryFn::kLessEqual>},
    {"IMAG", Apply<ImaginaryPart>},
    {"LESS", OfTwo<BinaryFn::kLess>},
    {"LESS_EQUAL", OfTwo<BinaryFn::kLessEqual>},
    {"LOG", OfOne<UnaryFn::kLog>},
    {"LOGICAL_AND", OfTwo<BinaryFn::kAnd>},
    {"LOGICAL_NOT", Apply<Not>},
    {"LOGICAL_OR", OfTwo<BinaryFn::kOr>},
    {"MAXIMUM", OfTwo<BinaryFn::kMax>},
    {"MINIMUM", OfTwo<BinaryFn::kMin>},
    {"MUL", Fused<BinaryFn::kMul, schema::Mul>},
    {"NEG", OfOne<UnaryFn::kNeg>},
    {"NOT_EQUAL", OfTwo<BinaryFn::kNotEqual>},
    {"POW", OfTwo<BinaryFn::kPow>},
    {"REAL", Apply<RealPart>},
    {"RFFT2D", Rfft2d},
    {"RIGHT_SHIFT", OfTwo<BinaryFn::kShiftRight>},
    {"ROUND", OfOne<UnaryFn::kRound>},
    {"RSQRT", OfOne<UnaryFn::kRsqrt>},
    {"SELECT", SelectV1},
    {"SELECT_V2", SelectV2},
    {"SIGN", OfOne<UnaryFn::kSign>},
    {"SIN", OfOne<UnaryFn::kSin>},
    {"SQRT", OfOne<UnaryFn::kSqrt>},
    {"SQUARE", Apply<Square>},
    {"SQUARED_DIFFERENCE", SquaredDifference},
    {"SUB", Fused<BinaryFn::kSub, schema::Sub>},
};

}  // namespace

OpTable ArithmeticOps() { return kOps; }

}  // namespace vivace::tflite
