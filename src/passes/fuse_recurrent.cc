#include <algorithm>

#include "graph/leaves.h"
#include "ops/array/gather.h"
#include "ops/array/slice.h"
#include "ops/nn/recurrent.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// Whether `value` is there before anything is computed, as a state that is read first of all is.
bool IsThereAtStart(Value value) {
  if (!value || value.is_constant() || value.node().As<InputOp>()) return true;
  for (const auto& node : value.node().graph->nodes) {
    if (!node->inputs.empty()) break;
    if (node.get() == &value.node()) return true;
  }
  return false;
}

// Whether a direction's own inputs are there before any other node runs, so that it can move up.
bool CanRunEarlier(const Node& node) {
  return std::all_of(node.inputs.begin() + RecurrentOp::kSharedInputs, node.inputs.end(),
                     IsThereAtStart);
}

bool CanJoin(const Node& first, const Node& second) {
  const auto* a = first.As<RecurrentOp>();
  const auto* b = second.As<RecurrentOp>();
  const int kernel = RecurrentOp::InputOf(0, RecurrentOp::kRecurrentKernel);
  return a != nullptr && a->directions() == 1 && a->cell == b->cell &&
         a->masked_output == b->masked_output && a->sequences == b->sequences &&
         a->out_of_range == b->out_of_range &&
         first.input(RecurrentOp::kTable) == second.input(RecurrentOp::kTable) &&
         first.input(RecurrentOp::kMask) == second.input(RecurrentOp::kMask) &&
         SameShape(first.input(kernel), second.input(kernel));
}

bool TestsForZero(const Node& node) {
  return (IsPlain(node, BinaryFn::kEqual) || IsPlain(node, BinaryFn::kNotEqual)) &&
         (UniformValue(node.input(0)) == 0 || UniformValue(node.input(1)) == 0);
}

}  // namespace

bool TrimRecurrent(Node& node, Rewriter& rewriter) {
  const auto* op = node.As<RecurrentOp>();
  if (op == nullptr) return false;
  RecurrentOp trimmed = *op;
  Values inputs = node.inputs;
  trimmed.sequences = false;
  for (int d = 0; d < op->directions(); ++d) {
    trimmed.sequences |=
        rewriter.Uses(node.output(RecurrentOp::OutputOf(d, RecurrentOp::kSequence))) > 0;
    for (const int role : {RecurrentOp::kInitialH, RecurrentOp::kInitialC}) {
      Value& state = inputs[RecurrentOp::InputOf(d, role)];
      if (UniformValue(state) == 0) state = Value();
    }
  }
  trimmed.sequences &= op->sequences;
  if (!trimmed.sequences) trimmed.masked_output = MaskedOutput::kPrevious;
  if (trimmed.sequences == op->sequences && inputs == node.inputs) return false;
  return rewriter.Replace(node, RebuildAs(trimmed, node, inputs));
}

// A forward pass over reversed steps is a backward pass, which can then join a forward one.
bool AbsorbReversal(Node& node, Rewriter& rewriter) {
  const auto* op = node.As<RecurrentOp>();
  if (op == nullptr || op->directions() != 1 || node.input(RecurrentOp::kMask)) return false;
  const Value x = node.input(RecurrentOp::kX);
  const auto* slice = x.node().As<SliceOp>();
  if (slice == nullptr || slice->axes != Shape{1} || slice->steps != Shape{-1} ||
      !SameShape(x, x.node().input(0))) {
    return false;
  }
  RecurrentOp turned = *op;
  turned.reverse.flip();
  Values inputs = node.inputs;
  inputs[RecurrentOp::kX] = x.node().input(0);
  Values outputs = RebuildAs(turned, node, inputs);
  outputs[RecurrentOp::kSequence] = Reverse(outputs[RecurrentOp::kSequence], 1);
  return rewriter.Replace(node, outputs);
}

// One kernel then reads the input once, and each direction's work hides the other's latency.
bool JoinDirections(Node& node, Rewriter& rewriter) {
  const auto* op = node.As<RecurrentOp>();
  if (op == nullptr || op->directions() != 1 || !CanRunEarlier(node)) return false;
  for (const Node* first : rewriter.EarlierUsers(node.input(RecurrentOp::kX))) {
    if (!CanJoin(*first, node)) continue;
    RecurrentOp joined = *first->As<RecurrentOp>();
    joined.reverse.push_back(op->reverse[0]);
    Values inputs = first->inputs;
    inputs.insert(inputs.end(), node.inputs.begin() + RecurrentOp::kSharedInputs,
                  node.inputs.end());
    const Origin origin(JoinOrigins(*first, node));
    const std::vector<DType> dtypes(size_t{2} * RecurrentOp::kOutputsPerDirection,
                                    node.output().dtype());
    const Values outputs = EmitMany(joined, inputs, dtypes);
    rewriter.Replace(*first, outputs);
    return rewriter.Replace(node,
                            {outputs.begin() + RecurrentOp::kOutputsPerDirection, outputs.end()});
  }
  return false;
}

// The kernel then reads rows of the table where they lie.
bool FuseEmbedding(Node& node, Rewriter& rewriter) {
  if (!node.As<RecurrentOp>() || node.input(RecurrentOp::kTable)) return false;
  const Node* gather = rewriter.SoleUseOf<GatherOp>(node.input(RecurrentOp::kX));
  if (gather == nullptr) return false;
  const GatherOp& options = *gather->As<GatherOp>();
  const Value table = gather->input(0);
  const Value ids = gather->input(1);
  if (options.axis != 0 || !table.ranked() || table.rank() != 2 || !table.dim(0).known() ||
      table.size(0) > INT32_MAX) {
    return false;
  }
  Values inputs = node.inputs;
  inputs[RecurrentOp::kX] = ids;
  inputs[RecurrentOp::kTable] = table;
  const Origin origin(JoinOrigins(*gather, node));
  RecurrentOp fused = *node.As<RecurrentOp>();
  fused.out_of_range = options.out_of_range;
  return rewriter.Replace(node, RebuildAs(fused, node, inputs));
}

void KeepTestedGatesExact(Graph& graph) {
  std::vector<bool> tested(graph.value_count);
  const auto is_tested = [&](const ValueInfo& value) -> bool { return tested[value.id]; };
  for (auto place = graph.nodes.rbegin(); place != graph.nodes.rend(); ++place) {
    Node& node = **place;
    if (!TestsForZero(node) && std::ranges::none_of(node.outputs, is_tested)) continue;
    for (const Value input : node.inputs) {
      if (input && IsFloat(input.dtype())) tested[input.id()] = true;
    }
    if (const auto* op = node.As<RecurrentOp>()) {
      RecurrentOp exact = *op;
      exact.cell.exact_gates = op->cell.gate_activation.kind == Activation::kSigmoid;
      node.op = std::make_shared<OpOf<RecurrentOp>>(exact);
    }
  }
}

}  // namespace vivace
