#include "formats/tensor_proto.h"
#include "import/tensorflow/ops/families.h"

namespace vivace::tensorflow {
namespace {

// A constant that repeats its last value stays a broadcast, however large.
Results Const(const Call& op) {
  const ListedTensor tensor = ReadTensorProto(op.TensorProto("value"));
  const int64_t missing = ElementCount(tensor.shape) - tensor.values.size();
  if (missing == 0) return Literal(tensor.values.Reshaped(tensor.shape));
  const Value listed = Literal(tensor.values);
  const Value last = tensor.values.size() > 0 ? At(listed, 0, -1) : ZeroOf(listed.dtype());
  const Value shape = Ints({tensor.shape.begin(), tensor.shape.end()});
  if (tensor.values.size() <= 1) return BroadcastTo(last, shape);
  return Reshape(Concat({listed, BroadcastTo(last, Ints({missing}))}, 0), shape);
}

Results Unfed(const Call& /*op*/) { Fail<UnsupportedError>("the signature does not feed it"); }

// A variable of TensorFlow 1 is read here. A handle is passed on.
Results Identity(const Call& op) {
  Items items = op.items();
  for (Item& item : items) {
    const auto* resource = std::get_if<Resource*>(&item);
    const auto* variable = resource ? std::get_if<VariableResource>(&(*resource)->kind) : nullptr;
    if (variable != nullptr && variable->by_reference) item = op.context().ValueOf(item);
  }
  return items;
}

Results Shapes(const Call& op) {
  Values shapes;
  for (const Value x : op.Inputs()) shapes.push_back(AsAsked(op, "out_type", ShapeOf(x)));
  return shapes;
}

Results ElementTotal(const Call& op) {
  return AsAsked(op, "out_type", Reduce(ReduceFn::kProduct, ShapeOf(op[0]), {0}));
}

Results SqueezeAxes(const Call& op) {
  const Shape axes = op.Sizes("squeeze_dims");
  if (!axes.empty()) return Squeeze(op[0], axes);
  return SqueezeAll(op[0]);
}

Results Ensure(const Call& op) {
  const std::optional<Shape> declared = op.DeclaredShape("shape");
  return declared ? EnsureShape(op[0], *declared) : op[0];
}

Results BroadcastShapes(const Call& op) {
  const auto empty = [](Value shape) { return Fill(shape, 0, DType::kBool); };
  return Cast(ShapeOf(Or(empty(op[0]), empty(op[1]))), op[0].dtype());
}

Results LinSpace(const Call& op) {
  const Value last = op.Int64(2) - 1;
  const Value places = Iota(op.Int64(2));
  const Value step = (op[1] - op[0]) / Cast(Maximum(last, Int(1)), op[0].dtype());
  const Value is_stop = Equal(places, Maximum(last, Int(1)));
  return Select(is_stop, op[1], op[0] + Cast(places, step.dtype()) * step);
}

Results HotAlongAxis(const Call& op) {
  const Value hot = Select(OneHot(op[0], op[1]), op[2], op[3]);
  const int axis = op.Axis("axis", -1);
  return axis == -1 ? hot : MoveAxis(hot, -1, axis);
}

constexpr OpDef kOps[] = {
    {"Const HostConst", Const},
    {"Placeholder PlaceholderV2", Unfed},
    {"Identity IdentityN PlaceholderWithDefault StopGradient PreventGradient Snapshot "
     "DeepCopy GuaranteeConst DebugGradientIdentity",
     Identity,
     {},
     OpDef::kPassing},
    {"Shape ShapeN", Shapes},
    {"Size", ElementTotal},
    {"Rank",
     [](const Call& op) -> Results { return Cast(SizeOf(ShapeOf(op[0]), 0), DType::kInt32); }},
    {"Reshape", [](const Call& op) -> Results { return Reshape(op[0], op[1]); }},
    {"ExpandDims", [](const Call& op) -> Results { return ExpandDims(op[0], op.KnownAxis(1)); }},
    {"Squeeze", SqueezeAxes},
    {"EnsureShape", Ensure},
    {"BroadcastTo", OfTwo<BroadcastTo>},
    {"BroadcastArgs", BroadcastShapes},
    {"Fill", [](const Call& op) -> Results { return BroadcastTo(op[1], op[0]); }},
    {"Empty",
     [](const Call& op) -> Results { return BroadcastTo(ZeroOf(op.Type("dtype")), op[0]); }},
    {"ZerosLike", OfOne<ZerosLike>},
    {"OnesLike", [](const Call& op) -> Results { return Fill(ShapeOf(op[0]), 1, op[0].dtype()); }},
    {"Range", [](const Call& op) -> Results { return Range(op[0], op[1], op[2]); }},
    {"LinSpace", LinSpace},
    {"OneHot", HotAlongAxis},
};

}  // namespace

OpTable ShapeOps() { return kOps; }

}  // namespace vivace::tensorflow
