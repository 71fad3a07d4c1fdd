#include "ops/attention.h"
#include "ops/layout.h"
#include "ops/matmul.h"
#include "ops/normalize.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// What `value` was before a transpose by `order`, or null if it is made otherwise.
Value BeforeTranspose(Value value, const Shape& order) {
  const auto* op = value.node().As<TransposeOp>();
  if (op == nullptr || op->order != order || !value.node().input(0).ranked()) return {};
  return value.node().input(0);
}

}  // namespace

bool FuseAttention(Node& node, Rewriter& rewriter) {
  const auto* mixing = node.As<MatMulOp>();
  if (mixing == nullptr || mixing->transposed.a || mixing->transposed.b ||
      node.output().dtype() != DType::kFloat32) {
    return false;
  }
  const Node* softmax = rewriter.SoleUseOf<SoftmaxOp>(node.input(0));
  if (softmax == nullptr || softmax->As<SoftmaxOp>()->log) return false;
  const Node* scoring = rewriter.SoleUseOf<MatMulOp>(softmax->input(0));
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
  const Value result = RebuildAs(AttentionOp{}, node, {queries, keys, values})[0];
  return rewriter.Replace(node.output(), Transpose(result, heads_first));
}

}  // namespace vivace
