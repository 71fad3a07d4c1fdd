#include <algorithm>

#include "import/tensorflow/ops/families.h"
#include "ops/array/scatter.h"

namespace vivace::tensorflow {
namespace {

Results Declare(const Call& op) {
  Resource& resource = ResourceOf(op);
  auto& variable = resource.As<VariableResource>();
  const std::optional<Shape> shape = op.DeclaredShape("shape");
  variable.by_reference = op.node().op != "VarHandleOp";
  variable.fixed_shape = shape && std::count(shape->begin(), shape->end(), kAnySize) == 0;
  return {&resource};
}

// TensorFlow 1's assignments give the variable again, and TensorFlow 2's give nothing.
Results Assign(const Call& op, const Item& value) {
  // Freezing made the variable a constant, and left the assignment in the branch for training.
  if (std::holds_alternative<Value>(op.item(0))) return {value};
  op.context().Write(op.resource(0), value);
  return {op.item(0)};
}

std::optional<ReduceFn> CombinerOf(std::string_view op) {
  if (op.ends_with("Update")) return std::nullopt;
  if (op.ends_with("Add") || op.ends_with("Sub")) return ReduceFn::kSum;
  if (op.ends_with("Mul")) return ReduceFn::kProduct;
  return op.ends_with("Min") ? ReduceFn::kMin : ReduceFn::kMax;
}

template <Value (*kScatter)(Value, Value, Value, std::optional<ReduceFn>)>
Results Scatter(const Call& op) {
  const Value updates = op.node().op.ends_with("Sub") ? Neg(op[2]) : op[2];
  return Assign(op, kScatter(op[0], op[1], updates, CombinerOf(op.node().op)));
}

// Whatever file it names, it reads the model's own checkpoint.
Results Restore(const Call& op) {
  if (!op.context().initializing()) Fail<UnsupportedError>("it reads files");
  const std::vector<std::string> keys = op.KnownTexts(1);
  const std::vector<std::string> slices = op.KnownTexts(2);
  if (keys.size() != slices.size()) Fail<InputError>("its names and slices differ in number");
  Items tensors;
  for (size_t i = 0; i < keys.size(); ++i) tensors.emplace_back(Stored{keys[i], slices[i]});
  return tensors;
}

constexpr OpDef kOps[] = {
    {"VarHandleOp Variable VariableV2", Declare},
    {"ReadVariableOp", [](const Call& op) -> Results { return op[0]; }},
    {"VariableShape",
     [](const Call& op) -> Results { return AsAsked(op, "out_type", ShapeOf(op[0])); }},
    {"VarIsInitializedOp IsVariableInitialized",
     [](const Call& /*op*/) -> Results { return Scalar(1, DType::kBool); }},
    {"DisableCopyOnRead", [](const Call& /*op*/) { return Results(); }},
    {"AssignVariableOp Assign",
     [](const Call& op) { return Assign(op, op.item(1)); },
     {},
     OpDef::kEffect},
    {"AssignAddVariableOp AssignAdd",
     [](const Call& op) { return Assign(op, op[0] + op[1]); },
     {},
     OpDef::kEffect},
    {"AssignSubVariableOp AssignSub",
     [](const Call& op) { return Assign(op, op[0] - op[1]); },
     {},
     OpDef::kEffect},
    {"ResourceScatterUpdate ResourceScatterAdd ResourceScatterSub ResourceScatterMul "
     "ResourceScatterMin ResourceScatterMax ScatterUpdate ScatterAdd ScatterSub",
     Scatter<ScatterRows>,
     {},
     OpDef::kEffect},
    {"ResourceScatterNdUpdate ResourceScatterNdAdd ResourceScatterNdSub ScatterNdUpdate",
     Scatter<ScatterNd>,
     {},
     OpDef::kEffect},
    {"RestoreV2", Restore},
};

}  // namespace

OpTable VariableOps() { return kOps; }

// Nodes with one shared name are one resource, but for the name that makes a new one each time.
Resource& ResourceOf(const Call& op) {
  constexpr std::string_view kAnonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  std::string name = op.Text("shared_name");
  if (name.empty() || name == kAnonymous) name = op.node().name;
  return op.context().ResourceNamed(std::move(name));
}

}  // namespace vivace::tensorflow
