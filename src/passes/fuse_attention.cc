#include "ops/array/layout.h"
#include "ops/fused/attention.h"
#include "ops/math/matmul.h"
#include "ops/nn/normalize.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// What `value` was before a transpose by `order`, or null if it is made otherwise.
Value BeforeTranspose(Value value, const Shape& order) {
  const auto* op = value.node().As<TransposeOp>();
  if (op == nullptr || op->order != order || !value.node().input(0).ranked()) return {};
  return value.node().input(0);
}

// The scaling and masking between the products and the softmax, found from last to first.
struct Edits {
  AttentionOp op;
  Values operands;

  // Returns the scores as they were before the edits that lead to `scores`.
  Value Undo(Value scores, bool after_softmax, const Rewriter& rewriter) {
    while (rewriter.Uses(scores) == 1 && op.edits.size() < AttentionOp::kMostEdits) {
      const Node& node = scores.node();
      AttentionOp::Edit edit = {after_softmax};
      int before = 0;
      if (node.As<SelectOp>()) {
        const std::optional<double> fill = UniformValue(node.input(2));
        if (!fill) break;
        edit.fill = static_cast<float>(*fill);
        before = 1;
      } else {
        for (const BinaryFn fn : {BinaryFn::kAdd, BinaryFn::kMul, BinaryFn::kDiv}) {
          if (IsPlain(node, fn)) edit.fn = fn;
        }
        if (!edit.fn) break;
      }
      if (!SameShape(node.input(before), scores)) break;
      op.edits.insert(op.edits.begin(), edit);
      operands.insert(operands.begin(), node.input(1 - before));
      scores = node.input(before);
    }
    return scores;
  }
};

}  // namespace

bool FuseAttention(Node& node, Rewriter& rewriter) {
  const auto* mixing = node.As<MatMulOp>();
  if (mixing == nullptr || mixing->transposed.a || mixing->transposed.b ||
      node.output().dtype() != DType::kFloat32) {
    return false;
  }
  Edits edits;
  const Node* softmax = rewriter.SoleUseOf<SoftmaxOp>(edits.Undo(node.input(0), true, rewriter));
  if (softmax == nullptr || softmax->As<SoftmaxOp>()->log) return false;
  const Node* scoring =
      rewriter.SoleUseOf<MatMulOp>(edits.Undo(softmax->input(0), false, rewriter));
  if (scoring == nullptr || scoring->As<MatMulOp>()->transposed.a) return false;

  const Shape heads_first = {0, 2, 1, 3};
  const Value queries = BeforeTranspose(scoring->input(0), heads_first);
  const Value keys = BeforeTranspose(
      scoring->input(1), scoring->As<MatMulOp>()->transposed.b ? heads_first : Shape{0, 2, 3, 1});
  const Value values = BeforeTranspose(node.input(1), heads_first);
  if (!queries || !keys || !values) return false;
  // The products may broadcast, but the fused op does not.
  for (const int axis : {0, 2}) {
    if (queries.dim(axis) != keys.dim(axis) || keys.dim(axis) != values.dim(axis)) return false;
  }
  edits.operands.insert(edits.operands.begin(), {queries, keys, values});
  const Value result = RebuildAs(edits.op, node, edits.operands)[0];
  return rewriter.Replace(node.output(), Transpose(result, heads_first));
}

}  // namespace vivace
