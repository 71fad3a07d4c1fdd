// What a GradientTape leaves in a model that returns a derivative, such as a saliency map or a
// force.

#include "graph/infer.h"
#include "import/tensorflow/ops/families.h"
#include "ops/control/effects.h"

namespace vivace::tensorflow {
namespace {

// These take the gradient, then the activation's input or result.
template <Value (*kSlope)(const Call& op, Value x)>
Results OfActivation(const Call& op) {
  return op[0] * kSlope(op, op[1]);
}

Value IsPositive(Value x) { return Greater(x, Like(x, 0)); }

Value ReluSlope(const Call& /*op*/, Value x) { return Cast(IsPositive(x), x.dtype()); }
Value SoftplusSlope(const Call& /*op*/, Value x) { return Sigmoid(x); }
Value SoftsignSlope(const Call& /*op*/, Value x) { return 1 / Square(1 + Abs(x)); }
Value EluSlope(const Call& /*op*/, Value y) { return Minimum(y, Like(y, 0)) + 1; }

Value Relu6Slope(const Call& /*op*/, Value x) {
  return Cast(And(IsPositive(x), Less(x, Like(x, 6))), x.dtype());
}

Value LeakyReluSlope(const Call& op, Value x) {
  return Select(IsPositive(x), Like(x, 1), Like(x, op.Float("alpha", 0.2)));
}

Value SeluSlope(const Call& /*op*/, Value y) {
  constexpr double kScale = 1.0507009873554805;
  constexpr double kLimit = 1.7580993408473768;
  return Select(Less(y, Like(y, 0)), y + kLimit, Like(y, kScale));
}

// For each of two shapes, the axes along which it is broadcast to the other. Sums take these as
// their axes, so they must be known at load: a size that is not is taken to match the other.
Results BroadcastAxes(const Call& op) {
  std::optional<Dims> shapes[] = {KnownContents(op[0]), KnownContents(op[1])};
  if (!shapes[0] || !shapes[1]) Fail<UnsupportedError>("its ranks must be known at load");
  const int rank = std::max(shapes[0]->size(), shapes[1]->size());
  std::vector<int64_t> axes[2];
  for (int axis = 0; axis < rank; ++axis) {
    const auto is_one = [&](int side) {
      const int place = axis - rank + shapes[side]->size();
      return place < 0 || (*shapes[side])[place] == 1;
    };
    for (const int side : {0, 1}) {
      if (is_one(side)) axes[side].push_back(axis);
    }
    if (is_one(0) || is_one(1)) continue;
    Assert(Equal(At(op[0], 0, axis - rank), At(op[1], 0, axis - rank)),
           "a gradient broadcasts along an axis whose size is not known at load");
  }
  return {Cast(Ints(axes[0]), op[0].dtype()), Cast(Ints(axes[1]), op[0].dtype())};
}

// Where each part of a concatenation starts. Input 0 is the axis, and the others are their shapes.
Results ConcatOffsets(const Call& op) {
  const Value rank = Cast(SizeOf(op[1], 0), op[0].dtype());
  const Value along = Cast(OneHot(Binary(BinaryFn::kFloorMod, op[0], rank), rank), op[1].dtype());
  Values offsets = {along * 0};
  for (int i = 1; i + 1 < op.count(); ++i) offsets.push_back(offsets.back() + op[i] * along);
  return offsets;
}

Results OfStridedSlice(const Call& op) {
  Items inputs = op.items();
  inputs[0] = Fill(op[0], 0, op[4].dtype());
  return FindOp("TensorStridedSliceUpdate")->convert(Call(op.node(), inputs, op.context()));
}

constexpr OpDef kOps[] = {
    {"ReluGrad", OfActivation<ReluSlope>},
    {"Relu6Grad", OfActivation<Relu6Slope>},
    {"LeakyReluGrad", OfActivation<LeakyReluSlope>},
    {"EluGrad", OfActivation<EluSlope>},
    {"SeluGrad", OfActivation<SeluSlope>},
    {"SoftplusGrad", OfActivation<SoftplusSlope>},
    {"SoftsignGrad", OfActivation<SoftsignSlope>},
    // These take the result, then the gradient.
    {"TanhGrad", [](const Call& op) -> Results { return op[1] * (1 - Square(op[0])); }},
    {"SigmoidGrad", [](const Call& op) -> Results { return op[1] * op[0] * (1 - op[0]); }},
    {"SqrtGrad", [](const Call& op) -> Results { return op[1] * 0.5 / op[0]; }},
    {"RsqrtGrad", [](const Call& op) -> Results { return op[1] * -0.5 * op[0] * Square(op[0]); }},
    {"ReciprocalGrad", [](const Call& op) -> Results { return Neg(op[1] * Square(op[0])); }},

    {"BroadcastGradientArgs", BroadcastAxes, "r0 r1"},
    {"ConcatOffset", ConcatOffsets},
    {"StridedSliceGrad", OfStridedSlice},
};

}  // namespace

OpTable GradientOps() { return kOps; }

}  // namespace vivace::tensorflow
