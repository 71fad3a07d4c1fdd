#include "import/keras/functions/common.h"
#include "ops/array/sequence.h"
#include "ops/nn/normalize.h"

namespace vivace::keras {
namespace {

Value Like(Value x, double number) { return Scalar(number, x.dtype()); }

template <Activation::Kind kKind>
Object Plain(const Call& call) {
  return Activate(call.floats(0), Activation{kKind});
}

Object Clamped(const Call& call, double low, double high) {
  return Activate(call.floats(0), Activation::Clamp(low, high));
}

Object ReluFunction(const Call& call) {
  return GeneralRelu(call.value(0), call[1].Or(0).AsDouble(), call[2], call[3].Or(0).AsDouble());
}

Object LeakyRelu(const Call& call) {
  return Activate(call.floats(0), Activation::LeakyRelu(call[1].AsDouble()));
}
Object Elu(const Call& call) {
  return Activate(call.floats(0), Activation::Elu(call[1].AsDouble()));
}
Object Selu(const Call& call) { return Activate(call.floats(0), Activation::Selu()); }

Object Celu(const Call& call) {
  const double alpha = call[1].AsDouble();
  const Value x = call.floats(0);
  return Relu(x) + alpha * Unary(UnaryFn::kExpm1, Minimum(x, Like(x, 0)) / alpha);
}

Object Gelu(const Call& call) {
  return call[1].AsBool() ? Plain<Activation::kGeluTanh>(call) : Plain<Activation::kGelu>(call);
}

Object Silu(const Call& call) {
  const Value x = call.floats(0);
  return call[1].AsDouble() == 1 ? Plain<Activation::kSilu>(call)
                                 : x * Sigmoid(x * call[1].AsDouble());
}

Object HardSigmoid(const Call& call, double slope) {
  return Activate(call.floats(0), Activation::HardSigmoid(slope));
}

Object LogSigmoid(const Call& call) {
  return Neg(Activate(Neg(call.floats(0)), Activation{Activation::kSoftplus}));
}

Object SoftShrink(const Call& call) {
  return call.floats(0) - Clamped(call, -call[1].AsDouble(), call[1].AsDouble()).ToValue();
}

Object HardShrink(const Call& call) {
  const Value x = call.floats(0);
  return Select(Greater(Abs(x), Like(x, call[1].AsDouble())), x, Like(x, 0));
}

Object Threshold(const Call& call) {
  const Value x = call.floats(0);
  return Select(Greater(x, Like(x, call[1].AsDouble())), x, Like(x, call[2].AsDouble()));
}

Object SparsePlus(const Call& call) {
  const Value x = call.floats(0);
  return Select(Less(x, Like(x, 1)), Square(Relu(x + 1)) / 4, x);
}

Object SquarePlus(const Call& call) {
  const Value x = call.floats(0);
  return (x + Sqrt(Square(x) + call[1].AsDouble())) / 2;
}

Object Glu(const Call& call) {
  const Values halves = Split(call.floats(0), call[1].AsAxis(), 2);
  return halves[0] * Sigmoid(halves[1]);
}

// Comparing each element with all the others gives its rank and running sum without a sort.
Object Sparsemax(const Call& call) {
  const int axis = call[1].AsAxis();
  const Value x = MoveAxis(call.floats(0), axis, -1);
  const Value own = ExpandDims(x, -1);
  const Value others = ExpandDims(x, -2);
  const Value places = Iota(SizeOf(x, -1));
  const Value wins_tie = And(Equal(others, own), LessEqual(places, ExpandDims(places, 1)));
  const Value ahead = Cast(Or(Greater(others, own), wins_tie), x.dtype());
  const Value running = Sum(ahead * others, {-1});
  const Value support = Cast(Greater(x, (running - 1) / Sum(ahead, {-1})), x.dtype());
  // Before 3.16 Keras adds up the running sums, where the definition has the elements.
  const Value total = Sum(support * (call.version.AtLeast(3, 16) ? x : running), {-1}, true);
  return MoveAxis(Relu(x - (total - 1) / Sum(support, {-1}, true)), -1, axis);
}

// In TensorFlow an axis of None is the last, and in keras.ops it is all of them.
Object SoftmaxFunction(const Call& call) {
  return SoftmaxOver(call.floats(0), call[1].Or(-1).AsAxes());
}
Object SoftmaxOfOps(const Call& call) {
  return SoftmaxOver(call.floats(0), AxesOrAll(call[1], call.value(0)));
}
Object LogSoftmaxFunction(const Call& call) {
  return LogSoftmax(call.floats(0), call[1].Or(-1).AsAxis());
}

Object LogSoftmaxOfOps(const Call& call) {
  const Value x = call.floats(0);
  if (!call[1].is_none()) return LogSoftmax(x, call[1].AsAxis());
  return Reshape(LogSoftmax(Reshape(x, {-1})), ShapeOf(x));
}

constexpr std::string_view kOne = "x|features";

constexpr FunctionKind kFunctions[] = {
    {"relu ops.re_lu", "x|features alpha|negative_slope max_value threshold", ReluFunction},
    {"relu6", kOne, [](const Call& call) { return Clamped(call, 0, 6); }},
    {"hard_tanh", kOne, [](const Call& call) { return Clamped(call, -1, 1); }},
    {"leaky_relu", "x|features alpha|negative_slope=0.2", LeakyRelu},
    {"elu", "x|features alpha=1", Elu},
    {"selu", kOne, Selu},
    {"celu", "x alpha=1", Celu},
    {"gelu", "x|features approximate", Gelu},
    {"ops.gelu", "x approximate=true", Gelu},
    {"silu swish", "x|features beta=1", Silu},
    {"hard_silu hard_swish", kOne, Plain<Activation::kHardSilu>},
    {"mish", kOne, Plain<Activation::kMish>},
    {"sigmoid", kOne, Plain<Activation::kSigmoid>},
    {"K.hard_sigmoid", kOne, [](const Call& call) { return HardSigmoid(call, 0.2); }},
    {"hard_sigmoid", kOne,
     [](const Call& call) { return HardSigmoid(call, call.version.AtLeast(3) ? 1.0 / 6 : 0.2); }},
    {"sparse_sigmoid", kOne, [](const Call& call) { return HardSigmoid(call, 0.5); }},
    {"log_sigmoid", kOne, LogSigmoid},
    {"tanh", kOne, Plain<Activation::kTanh>},
    {"tanh_shrink", kOne,
     [](const Call& call) -> Object { return call.floats(0) - Tanh(call.floats(0)); }},
    {"softplus", kOne, Plain<Activation::kSoftplus>},
    {"softsign", kOne, Plain<Activation::kSoftsign>},
    {"activations.exponential", kOne, Plain<Activation::kExp>},
    {"activations.linear", kOne, Plain<Activation::kLinear>},
    {"soft_shrink", "x threshold=0.5", SoftShrink},
    {"hard_shrink", "x threshold=0.5", HardShrink},
    {"threshold", "x threshold|threshold_value default_value|value", Threshold},
    {"sparse_plus", kOne, SparsePlus},
    {"squareplus", "x b=4", SquarePlus},
    {"glu", "x axis=-1", Glu},
    {"sparsemax", "x axis=-1", Sparsemax},
    {"softmax softmax_v2", "x|logits axis|dim", SoftmaxFunction},
    {"ops.softmax", "x axis=-1", SoftmaxOfOps},
    {"log_softmax log_softmax_v2", "x|logits axis|dim", LogSoftmaxFunction},
    {"ops.log_softmax", "x axis=-1", LogSoftmaxOfOps},
};

}  // namespace

FunctionTable ActivationFunctions() { return kFunctions; }

}  // namespace vivace::keras
