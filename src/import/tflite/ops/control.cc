// Calls of subgraphs, variables and tables.

#include "ops/control/control.h"

#include "formats/flat.h"
#include "graph/builder.h"
#include "import/tflite/op_table.h"
#include "import/tflite/ops/list_write.h"
#include "ops/math/unary.h"

namespace vivace::tflite {
namespace {

Value OnlyBool(const Values& values) {
  if (values.size() != 1) Fail<FormatError>("its condition is {} tensors", values.size());
  return Reshape(values[0], Ints({}));
}

// What the body passes on untouched stays out of the loop, so that a constant or a handle among it
// is still known inside.
Values WhileLoop(Operation& op) {
  const auto& options = op.Options<schema::While>();
  const Subgraph& body = op.context().file.subgraph(options.body_subgraph());
  const Values all = op.Inputs();
  if (body.inputs.size() != all.size() || body.outputs.size() != all.size()) {
    Fail<FormatError>("its body does not take and return its {} values", all.size());
  }
  std::vector<size_t> changing;
  for (size_t i = 0; i < all.size(); ++i) {
    if (body.inputs[i] != body.outputs[i]) changing.push_back(i);
  }
  const auto carried_of = [&](const Values& values) {
    Values carried;
    for (const size_t place : changing) carried.push_back(values[place]);
    return carried;
  };
  const auto all_with = [&](const Values& carried) {
    Values values = all;
    for (size_t i = 0; i < changing.size(); ++i) values[changing[i]] = carried[i];
    return values;
  };
  const auto call = [&](int subgraph, const Values& carried) {
    return Scope::Call(op.context(), subgraph, all_with(carried));
  };
  return all_with(While(
      carried_of(all),
      [&](const Values& carried) { return OnlyBool(call(options.cond_subgraph(), carried)); },
      [&](const Values& carried) {
        Values next = carried_of(call(options.body_subgraph(), carried));
        std::ranges::transform(carried, next, next.begin(), AsOnlyRowWrite);
        return next;
      }));
}

Values IfElse(Operation& op) {
  const auto& options = op.Options<schema::If>();
  const Values arguments = op.Inputs(1);
  return If(
      OnlyBool({op.Input(0)}),
      [&] { return Scope::Call(op.context(), options.then_subgraph(), arguments); },
      [&] { return Scope::Call(op.context(), options.else_subgraph(), arguments); });
}

Values Switch(Operation& op) {
  const Values arguments = op.Inputs(1);
  std::vector<Branch> branches;
  for (const int subgraph : Numbers(op.Options<schema::HloCase>().subgraphs())) {
    branches.emplace_back([&, subgraph] { return Scope::Call(op.context(), subgraph, arguments); });
  }
  return Case(op.Input(0), branches);
}

// A named op together with a subgraph that spells it out.
Values Composite(Operation& op) {
  const schema::Composite* options = op.info().entry->more_options_as_Composite();
  if (options == nullptr) Fail<FormatError>("it has no subgraph");
  return Scope::Call(op.context(), options->subgraph(), op.Inputs());
}

// Initializers run here, at import.
Values CallOnce(Operation& op) {
  Context& context = op.context();
  const int subgraph = op.Options<schema::CallOnce>().subgraph();
  if (context.initializers_run.contains(subgraph)) return {};
  Graph scratch;
  const Builder builder(scratch);
  context.resources.Initialize([&] { Scope::Call(context, subgraph, {}); });
  context.initializers_run.insert(subgraph);
  return {};
}

Value VarHandle(Operation& op) {
  const auto& options = op.Options<schema::VarHandle>();
  return op.context().resources.Handle(
      fmt::format("variable {}/{}", BytesOf(options.container()), BytesOf(options.shared_name())));
}

Value Read(Operation& op) { return op.context().resources.Read(op.Input(0), op.OutputInfo()); }

Values Assign(Operation& op) {
  op.context().resources.Assign(op.Input(0), op.Input(1));
  return {};
}

Value Hashtable(Operation& op) {
  return op.context().resources.Handle(
      fmt::format("table {}", op.Options<schema::Hashtable>().table_id()));
}

Values HashtableImport(Operation& op) {
  op.context().resources.FillTable(op.Input(0), op.Input(1), op.Input(2));
  return {};
}

Value HashtableFind(Operation& op) {
  const Value fallback = Reshape(op.Input(2), Ints({}));
  return Lookup(op.context().resources.Table(op.Input(0)), op.Input(1), fallback);
}

Value HashtableSize(Operation& op) {
  return ExpandDims(LookupSize(*op.context().resources.Table(op.Input(0))), 0);
}

constexpr OpKind kOps[] = {
    {"ASSIGN_VARIABLE", Assign},
    {"CALL_ONCE", CallOnce},
    {"HASHTABLE", Hashtable},
    {"HASHTABLE_FIND", HashtableFind},
    {"HASHTABLE_IMPORT", HashtableImport},
    {"HASHTABLE_SIZE", HashtableSize},
    {"IF", IfElse},
    {"READ_VARIABLE", Read},
    {"STABLEHLO_CASE", Switch},
    {"STABLEHLO_COMPOSITE", Composite},
    {"VAR_HANDLE", VarHandle},
    {"WHILE", WhileLoop},
};

}  // namespace

OpTable ControlOps() { return kOps; }

}  // namespace vivace::tflite
