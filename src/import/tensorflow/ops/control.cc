#include "import/tensorflow/flow.h"
#include "import/tensorflow/ops/families.h"
#include "import/tensorflow/scope.h"
#include "ops/control/effects.h"

namespace vivace::tensorflow {
namespace {

Results CallFunction(const Call& op) { return Inline(op.Function("f"), op.items(), op.context()); }

// Input 0 picks a function, which takes the other inputs.
Results Choose(const Call& op, Value index, const std::vector<const Body*>& functions) {
  const Items arguments(op.items().begin() + 1, op.items().end());
  std::vector<std::function<Items()>> branches;
  branches.reserve(functions.size());
  for (const Body* function : functions) {
    branches.emplace_back([&, function] { return Inline(*function, arguments, op.context()); });
  }
  return BranchOver(index, branches, op.context());
}

// A tensor that is not a scalar holds if it has elements.
Results IfElse(const Call& op) {
  const Value holds = op[0].ranked() && op[0].rank() > 0 ? SizeOf(Flat(op[0]), 0) : op[0];
  return Choose(op, Cast(holds, DType::kBool),
                {&op.Function("else_branch"), &op.Function("then_branch")});
}

Results Loop(const Call& op) {
  const auto condition = [&](const Items& items) {
    const Items results = Inline(op.Function("cond"), items, op.context());
    if (results.size() != 1) Fail<InputError>("its condition has {} results", results.size());
    return results[0];
  };
  const auto body = [&](const Items& items) {
    return Inline(op.Function("body"), items, op.context());
  };
  return LoopOver(op.items(), condition, body, op.context());
}

// The message is the texts among the data, as far as they are known at load.
Results Check(const Call& op) {
  std::string message = "an assertion fails:";
  for (int i = 1; i < op.count(); ++i) {
    const auto* data = std::get_if<Value>(&op.item(i));
    if (data == nullptr || data->dtype() != DType::kString || !data->literal()) continue;
    for (const std::string& text : op.KnownTexts(i)) message += " " + text;
  }
  Assert(op[0], message);
  return {};
}

Results First(const Call& op) { return {op.item(0)}; }
Results Nothing(const Call& /*op*/) { return {}; }

// These keep what a gradient would need from a branch.
Results ForGradients(const Call& op) {
  return {op.Refuse(Refusal::kUnsupported, "it is for gradients")};
}

// A Merge of two, and an Exit, are imported by Scope, which so rebuilds branches and loops.
constexpr OpDef kOps[] = {
    {"PartitionedCall StatefulPartitionedCall BatchFunction", CallFunction, {}, OpDef::kPassing},
    {"If StatelessIf", IfElse, {}, OpDef::kPassing},
    {"Case StatelessCase",
     [](const Call& op) { return Choose(op, op[0], op.Functions("branches")); },
     {},
     OpDef::kPassing},
    {"While StatelessWhile", Loop, {}, OpDef::kPassing},
    {"Switch RefSwitch",
     [](const Call& op) -> Results {
       return {op.item(0), op.item(0)};
     },
     "output_false output_true", OpDef::kPassing},
    {"Merge RefMerge",
     [](const Call& op) -> Results {
       return {op.item(0), Scalar(0, DType::kInt32)};
     },
     "output value_index", OpDef::kPassing},
    {"Enter RefEnter Exit RefExit NextIteration RefNextIteration LoopCond RefIdentity Print",
     First,
     {},
     OpDef::kPassing},
    {"Assert", Check, {}, OpDef::kPassing},
    {"NoOp ControlTrigger PrintV2", Nothing, {}, OpDef::kPassing},
    {"OptionalFromValue OptionalNone FakeParam", ForGradients},
};

}  // namespace

OpTable ControlOps() { return kOps; }

}  // namespace vivace::tensorflow
