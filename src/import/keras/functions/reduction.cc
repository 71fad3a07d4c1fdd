#include <cmath>

#include "import/keras/functions/common.h"
#include "import/keras/ragged.h"

namespace vivace::keras {
namespace {

using enum ReduceFn;

Value Over(ReduceFn fn, Value x, const Call& call) {
  return Reduce(fn, x, AxesOrAll(call[1], x), call[2].AsBool());
}

Object OverRagged(ReduceFn fn, const Call& call) {
  const KerasTensor& x = call[0].tensor();
  const int ragged_rank = static_cast<int>(x.splits.size());
  const int axis =
      call[1].is_number() ? ResolveAxis(call[1].AsInt(), x.value.rank() + ragged_rank) : 0;
  if (axis > ragged_rank)
    return KerasTensor{.value = Reduce(fn, x.value, {axis - ragged_rank}, call[2].AsBool()),
                       .splits = x.splits};
  if (axis == 0)
    Fail<UnsupportedError>("a ragged tensor is reduced only along one axis, not the first");
  return ReduceRows(fn, x, call[2].AsBool());
}

template <ReduceFn kFn>
Object Reduction(const Call& call) {
  if (call[0].is_ragged()) return OverRagged(kFn, call);
  const Value x = call.value(0);
  return Over(kFn, x.dtype() == DType::kBool && kFn < kMin ? Cast(x, DType::kInt32) : x, call);
}

template <ReduceFn kFn>
Object Truth(const Call& call) {
  return Over(kFn, Cast(call.value(0), DType::kBool), call);
}

Object FloatMean(const Call& call) {
  return call[0].is_ragged() ? OverRagged(kMean, call) : Over(kMean, call.floats(0), call);
}

// Weights have the shape of the tensor, or lie along the axis.
Object Average(const Call& call) {
  if (call[2].is_none()) return FloatMean(call);
  const Value x = call.floats(0);
  Value weights = Cast(call.floats(2), x.dtype());
  if (weights.rank() == 1 && call[1].is_number()) {
    const int axis = ResolveAxis(call[1].AsInt(), x.rank());
    while (weights.rank() < x.rank() - axis) weights = ExpandDims(weights, -1);
  }
  const Shape axes = AxesOrAll(call[1], x);
  return Sum(x * weights, axes) / Sum(BroadcastTo(weights, ShapeOf(x)), axes);
}

Object ProductOfOps(const Call& call) {
  if (call[3].is_none()) return Reduction<kProduct>(call);
  return Over(kProduct, CastIfAsked(call.value(0), call[3]), call);
}

template <ReduceFn kFn, Value (*kCombine)(Value, Value)>
Object WithInitial(const Call& call) {
  Object y = Reduction<kFn>(call);
  if (call[3].is_none()) return y;
  return kCombine(y.ToValue(), call[3].ToValue(y.ToValue().dtype()));
}

Object Variance(const Call& call) {
  const Value x = call.floats(0);
  return Over(kMean, Square(x - Mean(x, AxesOrAll(call[1], x), true)), call);
}

Object LogSumExp(const Call& call) {
  const Value x = call.floats(0);
  const Shape axes = AxesOrAll(call[1], x);
  const Value largest = Reduce(kMax, x, axes, true);
  const Value shift =
      Select(Less(Abs(largest), Scalar(INFINITY, x.dtype())), largest, Scalar(0, x.dtype()));
  const Value y = Log(Sum(Exp(x - shift), axes, true)) + shift;
  return call[2].AsBool() ? y : Squeeze(y, axes);
}

Object CountNonzero(const Call& call) {
  return Over(kSum, Cast(Cast(call.value(0), DType::kBool), call[3].AsDType()), call);
}

Value Norm(Value x, const Object& order, const Shape& axes, bool keep) {
  const double p = order.is_none() || order == "euclidean" || order == "fro" ? 2 : order.AsDouble();
  if (p == 2) return Sqrt(Sum(Square(x), axes, keep));
  if (p == 1) return Sum(Abs(x), axes, keep);
  if (std::isinf(p)) return Reduce(p > 0 ? kMax : kMin, Abs(x), axes, keep);
  if (p == 0) Fail<UnsupportedError>("a norm of order 0 is not computed");
  return Pow(Sum(Pow(Abs(x), Scalar(p, x.dtype())), axes, keep), Scalar(1 / p, x.dtype()));
}

// With no axis, TensorFlow takes a matrix as one long vector, and keras.ops as a matrix.
template <bool kFlattens>
Object NormFunction(const Call& call) {
  const Value x = call.floats(0);
  const Shape axes = AxesOrAll(call[2], x);
  if (axes.size() < 2 || !call[1].is_number() || (kFlattens && call[2].is_none())) {
    return Norm(x, call[1], axes, call[3].AsBool());
  }
  const double p = call[1].AsDouble();
  if (axes.size() > 2 || (std::abs(p) != 1 && !std::isinf(p))) {
    Fail<UnsupportedError>("the norm of order {} of a matrix is not computed", p);
  }
  const Value sums = Sum(Abs(x), {axes[std::isinf(p) ? 1 : 0]}, true);
  return Reduce(p > 0 ? kMax : kMin, sums, axes, call[3].AsBool());
}

Object Normalize(const Call& call) {
  const Value x = call.floats(0);
  return x / Maximum(Norm(x, call[2], AxesOrAll(call[1], x), true),
                     Scalar(call[3].Or(1e-7).AsDouble(), x.dtype()));
}

Object L2NormalizeFunction(const Call& call) {
  return L2Normalize(call.floats(0), AxesOrAll(call[1], call.value(0)), call[2].AsDouble());
}

// The position of an extreme: as TensorFlow has it, and as NumPy does.
template <Value (*kFind)(Value, int)>
Object Position(const Call& call) {
  return CastIfAsked(kFind(call.value(0), call[1].Or(0).AsAxis()), call[2]);
}

template <Value (*kFind)(Value, int)>
Object NumpyPosition(const Call& call) {
  const int axis = call[1].Or(0).AsAxis();
  Value y = Cast(kFind(FlatUnless(call[1], call.value(0)), axis), DType::kInt32);
  while (call[2].AsBool() && y.rank() < call.value(0).rank()) y = ExpandDims(y, axis);
  return y;
}

template <ReduceFn kFn>
Object Running(const Call& call) {
  return Scan(kFn, CastIfAsked(FlatUnless(call[1], call.value(0)), call[4]), call[1].Or(0).AsAxis(),
              {call[2].AsBool(), call[3].AsBool()});
}

constexpr std::string_view kOverAxes =
    "x|input|input_tensor axis|reduction_indices keepdims|keep_dims";

constexpr FunctionKind kFunctions[] = {
    {"sum tf.reduce_sum", kOverAxes, Reduction<kSum>},
    {"prod tf.reduce_prod", kOverAxes, Reduction<kProduct>},
    {"max tf.reduce_max", kOverAxes, Reduction<kMax>},
    {"min tf.reduce_min", kOverAxes, Reduction<kMin>},
    {"tf.reduce_mean raw.Mean", kOverAxes, Reduction<kMean>},
    {"mean", kOverAxes, FloatMean},
    {"ops.average", "x axis weights", Average},
    {"ops.prod", "x axis keepdims dtype", ProductOfOps},
    {"ops.max ops.amax", "x axis keepdims initial", WithInitial<kMax, Maximum>},
    {"ops.min ops.amin", "x axis keepdims initial", WithInitial<kMin, Minimum>},
    {"any tf.reduce_any", kOverAxes, Truth<kMax>},
    {"all tf.reduce_all", kOverAxes, Truth<kMin>},
    {"var tf.reduce_variance", kOverAxes, Variance},
    {"std tf.reduce_std", kOverAxes,
     [](const Call& call) -> Object { return Sqrt(Variance(call).ToValue()); }},
    {"logsumexp tf.reduce_logsumexp", kOverAxes, LogSumExp},
    {"tf.count_nonzero",
     "input|input_tensor axis|reduction_indices keepdims|keep_dims dtype=\"int64\"", CountNonzero},
    {"ops.count_nonzero", "x axis keepdims dtype=\"int32\"", CountNonzero},
    {"norm", "x ord axis keepdims", NormFunction<false>},
    {"tf.norm", "tensor ord axis keepdims|keep_dims", NormFunction<true>},
    {"ops.normalize", "x axis=-1 order=2 epsilon", Normalize},
    {"l2_normalize", "x axis|dim epsilon=1e-12", L2NormalizeFunction},
    {"tf.argmax raw.ArgMax", "input axis|dimension output_type", Position<ArgMax>},
    {"tf.argmin raw.ArgMin", "input axis|dimension output_type", Position<ArgMin>},
    {"K.argmax", "x axis=-1 output_type", Position<ArgMax>},
    {"K.argmin", "x axis=-1 output_type", Position<ArgMin>},
    {"ops.argmax", "x axis keepdims", NumpyPosition<ArgMax>},
    {"ops.argmin", "x axis keepdims", NumpyPosition<ArgMin>},
    {"cumsum", "x axis=0 exclusive reverse dtype", Running<kSum>},
    {"cumprod", "x axis=0 exclusive reverse dtype", Running<kProduct>},
    {"ops.cumsum", "x axis exclusive reverse dtype", Running<kSum>},
    {"ops.cumprod", "x axis exclusive reverse dtype", Running<kProduct>},
};

}  // namespace

FunctionTable ReductionFunctions() { return kFunctions; }

}  // namespace vivace::keras
