#include "ops/control/control.h"

#include <algorithm>

#include "base/limits.h"
#include "graph/infer.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/common.h"
#include "ops/math/unary.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

// A body that takes any time checks for itself.
constexpr int64_t kTurnsBetweenChecks = 16;

const TensorView& Single(const TensorView& tensor, std::string_view role) {
  if (tensor.size() != 1) {
    Fail<InputError>("{} has shape {}, but must be one value", role, tensor.shape());
  }
  return tensor;
}

bool Holds(const TensorView& condition) { return *Single(condition, "a condition").data<bool>(); }

size_t BranchAt(const TensorView& index, size_t branches) {
  return std::min(static_cast<size_t>(IndexAt(Single(index, "a branch index"), 0)), branches - 1);
}

// Makes the body's results the loop's outputs. One may be the memory of another output, so those
// that changed go by way of scratch memory.
void Carry(Frame& frame, std::span<const TensorView> results) {
  const auto moved = [&](int i) { return results[i].bytes() != frame.output(i).bytes(); };
  size_t total = 0;
  for (int i = 0; i < frame.output_count(); ++i) total += moved(i) ? results[i].byte_size() : 0;
  std::byte* const staged = frame.Scratch(total + results.size());
  auto* was_moved = reinterpret_cast<bool*>(staged + total);
  std::byte* next = staged;
  for (int i = 0; i < frame.output_count(); ++i) {
    was_moved[i] = moved(i);
    if (!was_moved[i]) continue;
    CopyBytes(results[i].bytes(), results[i].byte_size(), next);
    next += results[i].byte_size();
  }
  next = staged;
  for (int i = 0; i < frame.output_count(); ++i) {
    const TensorView& out = frame.Allocate(i, results[i].shape());
    if (!was_moved[i]) continue;
    CopyBytes(next, out.byte_size(), out.bytes());
    next += out.byte_size();
  }
}

// What two values' shapes have in common.
std::optional<Dims> Common(const std::optional<Dims>& a, const std::optional<Dims>& b) {
  if (!a || !b || a->size() != b->size()) return std::nullopt;
  Dims common;
  for (int i = 0; i < a->size(); ++i) common.push_back((*a)[i] == (*b)[i] ? (*a)[i] : Dim());
  return common;
}

int FactCount(const std::optional<Dims>& dims) {
  if (!dims) return 0;
  return 1 +
         static_cast<int>(std::count_if(dims->begin(), dims->end(), [](Dim d) { return d == d; }));
}

// What is assumed of a loop variable while its body is built.
struct Assumption {
  bool carried = false;
  std::optional<Dims> dims;
};

struct Trace {
  std::unique_ptr<Graph> graph = std::make_unique<Graph>();
  Values captures;
  bool settled = true;
};

// Builds the body once, and weakens the assumptions that its results do not bear out.
Trace TraceBody(const Values& initial, std::vector<Assumption>& assumed,
                const std::function<Value(const Values&)>& condition,
                const std::function<Values(const Values&)>& body) {
  Trace trace;
  Builder builder(*trace.graph, Builder::kNested);
  Values arguments = initial;
  for (size_t i = 0; i < initial.size(); ++i) {
    if (assumed[i].carried) arguments[i] = builder.AddInput(initial[i].dtype(), assumed[i].dims);
  }
  const Values results = body(arguments);
  if (results.size() != initial.size()) {
    Fail<InputError>("a loop takes {} values, but returns {}", initial.size(), results.size());
  }
  Values outputs = {Value()};
  for (size_t i = 0; i < initial.size(); ++i) {
    RequireSameDType(initial[i], results[i]);
    if (!assumed[i].carried) continue;
    const std::optional<Dims> dims = Common(assumed[i].dims, results[i].info().dims);
    const bool unchanged = results[i] == arguments[i];
    if (unchanged || FactCount(dims) < FactCount(assumed[i].dims)) trace.settled = false;
    assumed[i] = {.carried = !unchanged, .dims = dims};
    outputs.push_back(results[i]);
  }
  if (!trace.settled) return trace;
  outputs[0] = condition(results);
  RequireDType(outputs[0], DType::kBool, "a loop's condition");
  builder.SetOutputs(outputs);
  trace.captures = builder.captures();
  return trace;
}

// A size that a loop's body knows by `dim`, if a value around the loop has it too.
Value SizeAround(Dim dim, const Values& around) {
  if (dim.known()) return Int(dim.value());
  for (const Value value : around) {
    for (int axis = 0; value.ranked() && axis < value.rank(); ++axis) {
      if (value.dim(axis) == dim) return SizeOf(value, axis);
    }
  }
  return {};
}

// If the body fills a list that has no elements yet, gives that list the shape of the rows to come.
// The result of the loop then has that shape after any number of turns, and so it is known at load.
void ShapeList(Value argument, Value result, const Values& around, Value& list,
               std::optional<Dims>& dims) {
  if (!result.node().As<SetRowOp>() || !result.ranked() || !list.ranked() || list.rank() < 2)
    return;
  const Dims row = list.dims().From(1);
  if (std::count(row.begin(), row.end(), Dim(0)) == 0) return;
  std::vector<Size> sizes = {SizeOf(list, 0)};
  dims = {result.node().input(0) == argument ? list.dim(0) : Dim()};
  for (const Dim dim : result.dims().From(1)) {
    const Value size = SizeAround(dim, around);
    sizes.push_back(size ? Size(size) : Size(0));
    dims->push_back(size ? dim : Dim());
  }
  list = BroadcastTo(Literal(Tensor::Zeros(list.dtype(), {})), MakeShape(sizes));
}

}  // namespace

void LoopOp::Evaluate(Frame& frame) {
  const int carried = frame.output_count();
  for (int i = 0; i < carried; ++i) {
    Convert(frame.input(1 + i), frame.Allocate(i, frame.input(1 + i).shape()));
  }
  Callable& body = frame.subgraph(0);
  const std::span<TensorView> arguments = body.arguments();
  for (int i = carried; i + 1 < frame.input_count(); ++i) arguments[i] = frame.input(1 + i);
  const int64_t most_turns = ValueOf(Limit::kIterations);
  int64_t turns = 0;
  for (bool again = Holds(frame.input(0)); again;) {
    if (++turns > most_turns)
      ThrowPastLimit(Limit::kIterations, fmt::format("a loop comes to {} turns", turns));
    if (turns % kTurnsBetweenChecks == 0) Watch::Check();
    for (int i = 0; i < carried; ++i) arguments[i] = frame.output(i);
    const std::span<const TensorView> results = body.Run();
    again = Holds(results[0]);
    Carry(frame, results.subspan(1));
  }
}

void CaseOp::Evaluate(Frame& frame) const {
  const size_t chosen = BranchAt(frame.input(0), first_inputs.size());
  Callable& branch = frame.subgraph(static_cast<int>(chosen));
  int next = first_inputs[chosen];
  for (TensorView& argument : branch.arguments()) argument = frame.input(next++);
  const std::span<const TensorView> results = branch.Run();
  for (int i = 0; i < frame.output_count(); ++i) {
    Convert(results[i], frame.Allocate(i, results[i].shape()));
  }
}

void SetRowOp::Infer(Inference& shapes) {
  shapes.Expect(1, {}, "the index of a row");
  const std::optional<Dims> rows = shapes.ranked(0) ? std::optional(shapes.dims(0)) : std::nullopt;
  Dims result = shapes.dims(2);
  result.Insert(0, rows ? (*rows)[ResolveAxis(0, rows->size())] : Dim());
  if (rows && Differ(Product(*rows), 0)) result = shapes.Expect(0, result, "a list of such rows");
  shapes.Set(0, result);
}

void SetRowOp::Evaluate(Frame& frame) {
  const TensorView& rows = frame.input(0);
  const TensorView& row = frame.input(2);
  const TensorView& out = frame.output();
  const int64_t index = CheckedIndex(IndexAt(frame.input(1), 0), out.dim(0));
  if (rows.size() == 0) {
    std::fill_n(out.bytes(), out.byte_size(), std::byte{0});
  } else if (out.bytes() != rows.bytes()) {
    Convert(rows, out);
  }
  std::byte* const to = out.bytes() + index * row.byte_size();
  if (UndoLog* log = frame.log()) log->Save(to, row.byte_size());
  CopyBytes(row.bytes(), row.byte_size(), to);
}

Values While(const Values& initial, const std::function<Value(const Values&)>& condition,
             const std::function<Values(const Values&)>& body) {
  const Value enter = condition(initial);
  RequireDType(enter, DType::kBool, "a loop's condition");
  std::vector<Assumption> assumed;
  for (const Value value : initial) assumed.push_back({.carried = true, .dims = value.info().dims});
  Trace trace;
  do {
    trace = TraceBody(initial, assumed, condition, body);
  } while (!trace.settled);

  Values inputs = {enter};
  std::vector<DType> dtypes;
  Values around = initial;
  around.insert(around.end(), trace.captures.begin(), trace.captures.end());
  for (size_t i = 0; i < initial.size(); ++i) {
    if (!assumed[i].carried) continue;
    const Value result = trace.graph->outputs[inputs.size()];
    ShapeList(trace.graph->input(dtypes.size()), result, around, inputs.emplace_back(initial[i]),
              assumed[i].dims);
    dtypes.push_back(initial[i].dtype());
  }
  inputs.insert(inputs.end(), trace.captures.begin(), trace.captures.end());
  std::vector<std::unique_ptr<Graph>> subgraphs;
  subgraphs.push_back(std::move(trace.graph));
  const Values outputs = Builder::Current().AddNode(std::make_shared<OpOf<LoopOp>>(LoopOp{}),
                                                    inputs, dtypes, std::move(subgraphs));
  Values results = initial;
  for (size_t i = 0, next = 0; i < initial.size(); ++i) {
    if (!assumed[i].carried) continue;
    results[i] = outputs[next++];
    if (assumed[i].dims) Refine(results[i].info(), *assumed[i].dims);
  }
  return results;
}

Values Case(Value index, const std::vector<Branch>& branches) {
  if (branches.empty()) Fail<InputError>("there are no branches to choose from");
  index = AsIndex(index);
  if (const Tensor* known = index.literal()) return branches[BranchAt(*known, branches.size())]();

  CaseOp op;
  Values inputs = {index};
  std::vector<std::unique_ptr<Graph>> subgraphs;
  for (const Branch& branch : branches) {
    Builder builder(*subgraphs.emplace_back(std::make_unique<Graph>()), Builder::kNested);
    builder.SetOutputs(branch());
    op.first_inputs.push_back(static_cast<int>(inputs.size()));
    inputs.insert(inputs.end(), builder.captures().begin(), builder.captures().end());
  }
  const Values& first = subgraphs[0]->outputs;
  std::vector<DType> dtypes;
  std::vector<std::optional<Dims>> dims;
  for (const Value output : first) {
    dtypes.push_back(output.dtype());
    dims.push_back(output.info().dims);
  }
  for (const auto& graph : subgraphs) {
    if (graph->outputs.size() != first.size()) Fail<InputError>("branches differ in their results");
    for (size_t i = 0; i < first.size(); ++i) {
      RequireSameDType(first[i], graph->outputs[i]);
      dims[i] = Common(dims[i], graph->outputs[i].info().dims);
    }
  }
  Values outputs = Builder::Current().AddNode(std::make_shared<OpOf<CaseOp>>(std::move(op)), inputs,
                                              dtypes, std::move(subgraphs));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (const std::optional<Dims>& known = dims[i]) Refine(outputs[i].info(), *known);
  }
  return outputs;
}

Values If(Value condition, const Branch& then_branch, const Branch& else_branch) {
  RequireDType(condition, DType::kBool, "a condition");
  return Case(Cast(condition, DType::kInt32), {else_branch, then_branch});
}

Value SetRow(Value rows, Value index, Value row) {
  RequireSameDType(rows, row);
  return Emit(SetRowOp{}, {rows, AsIndex(index), row}, rows.dtype());
}

}  // namespace vivace
