#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/fused/attention.h"
#include "ops/math/matmul.h"
#include "ops/math/unary.h"
#include "ops/nn/normalize.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

Shape InOrder(int rank) {
  Shape order = Shape::Filled(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

// Takes `x` back to before it was multiplied or divided by a number, and scales `scale` instead.
bool UndoScaling(Value& x, float& scale) {
  const Node& node = x.node();
  const bool divides = IsPlain(node, BinaryFn::kDiv);
  for (int side = 0; side < (IsPlain(node, BinaryFn::kMul) ? 2 : divides ? 1 : 0); ++side) {
    const std::optional<double> number = UniformValue(node.input(1 - side));
    if (!number || !SameShape(node.input(side), x)) continue;
    const auto scaled = static_cast<float>(divides ? scale / *number : scale * *number);
    if (!std::isnormal(scaled)) return false;
    scale = scaled;
    x = node.input(side);
    return true;
  }
  return false;
}

// The queries, keys or values, as they are before the ops that attention can do as it reads them.
struct Operand {
  Operand(Value x, bool transposed) : value(x), order(InOrder(x.rank())) {
    if (transposed) std::swap(order[order.size() - 2], order.back());
  }

  void UndoTranspose() {
    const auto* op = value.node().As<TransposeOp>();
    if (op == nullptr || !value.node().input(0).ranked()) return;
    for (int64_t& axis : order) axis = op->order[static_cast<int>(axis)];
    value = value.node().input(0);
  }

  // How many times each head was repeated to make the operand: tiled on a new axis after it, and
  // the two merged.
  int64_t Repeats() const {
    if (order.size() < 3 || !value.node().As<ReshapeOp>()) return 1;
    const Value tiled = value.node().input(0);
    if (!tiled.node().As<TileOp>() && !tiled.node().As<BroadcastToOp>()) return 1;
    const Value once = tiled.node().input(0);
    const int axis = head_axis();
    if (!once.ranked() || !tiled.ranked() || tiled.rank() != value.rank() + 1) return 1;
    Dims dims = tiled.dims();
    const Dim count = std::exchange(dims[axis + 1], 1);
    if (!count.known() || !dims[axis].known() || dims != once.dims()) return 1;
    dims.Erase(axis + 1);
    dims[axis] = dims[axis] * count;
    return dims == value.dims() ? count.value() : 1;
  }
  void UndoRepeats() { value = Squeeze(value.node().input(0).node().input(0), {head_axis() + 1}); }

  // Makes it serve every place along a new axis before its positions.
  void AddGroupAxis() {
    value = ExpandDims(value, 0);
    for (int64_t& axis : order) ++axis;
    order.Insert(order.size() - 2, 0);
  }

  // Transposes after all, unless the last axis in memory is one of the last `count`.
  void EndWithOneOf(int count) {
    if (std::ranges::find(order, order.size() - 1) >= order.end() - count) return;
    value = Transpose(value, order);
    order = InOrder(order.size());
  }

  int head_axis() const { return static_cast<int>(order[order.size() - 3]); }

  Value value;
  Shape order;
};

// The scaling and masking between the products and the softmax.
struct Edit {
  AttentionOp::Edit edit;
  Value operand;
  bool opposite = false;  // The op takes its negative, or for a mask its complement.
};

// Finds the edits that lead from a node with op T to `scores`, and returns that node.
template <typename T>
const Node* UndoEdits(Value scores, std::vector<Edit>& edits, const Rewriter& rewriter) {
  constexpr bool kAfterSoftmax = std::is_same_v<T, SoftmaxOp>;
  const Node& node = scores.node();
  if (rewriter.Uses(scores) != 1 || !scores.ranked()) return nullptr;
  if (node.As<T>()) return &node;
  if (edits.size() == AttentionOp::kMostEdits) return nullptr;
  const auto through = [&](int input, const Edit& edit) -> const Node* {
    const Value before = node.input(input);
    // Weights that were spread over more keys after the softmax would not sum to one.
    if (!before.ranked() || before.rank() != scores.rank() ||
        (kAfterSoftmax && before.dim(-1) != scores.dim(-1))) {
      return nullptr;
    }
    edits.push_back(edit);
    const Node* found = UndoEdits<T>(before, edits, rewriter);
    if (found == nullptr) edits.pop_back();
    return found;
  };
  for (const int side : {0, 1}) {
    const Node* found = nullptr;
    if (node.As<SelectOp>()) {
      const std::optional<double> fill = UniformValue(node.input(2 - side));
      if (!fill || (kAfterSoftmax && *fill != 0) || !node.input(0).ranked() ||
          !node.input(1 + side).ranked() ||
          Broadcast(node.input(0).dims(), node.input(1 + side).dims()) != scores.dims()) {
        continue;
      }
      const AttentionOp::Edit edit = {kAfterSoftmax, std::nullopt, static_cast<float>(*fill)};
      found = through(1 + side, {edit, node.input(0), side == 1});
    } else if (IsFloatArithmetic(node)) {
      const BinaryFn fn = node.As<BinaryOp>()->fn;
      const bool subtracts = fn == BinaryFn::kSub;
      if (kAfterSoftmax && fn != BinaryFn::kMul) break;
      if (side == 1 && (subtracts || fn == BinaryFn::kDiv)) break;
      found = through(
          side,
          {{kAfterSoftmax, subtracts ? BinaryFn::kAdd : fn}, node.input(1 - side), subtracts});
    }
    if (found != nullptr) return found;
  }
  return nullptr;
}

// Whether `merged` is `apart` with the heads of a group and their queries on one axis. That is how
// an einsum of grouped heads becomes a matrix product.
bool MergesGroup(Value merged, Value apart) {
  if (!merged.ranked() || !apart.ranked() || apart.rank() < 3 || !apart.dim(-3).known() ||
      apart.dim(-3) == 0)
    return false;
  Dims dims = apart.dims();
  dims[dims.size() - 2] = apart.dim(-3) * apart.dim(-2);
  dims.Erase(dims.size() - 3);
  return dims == merged.dims();
}

// `x` with these sizes in place of its `count` axes before the last.
Value WithQueryAxes(Value x, int count, std::initializer_list<Size> axes) {
  std::vector<Size> sizes;
  for (int axis = 0; axis < x.rank() - 1 - count; ++axis) sizes.emplace_back(SizeOf(x, axis));
  sizes.insert(sizes.end(), axes);
  sizes.emplace_back(SizeOf(x, -1));
  return Reshape(x, sizes);
}

}  // namespace

bool FuseAttention(Node& node, Rewriter& rewriter) {
  const auto* mixing = node.As<MatMulOp>();
  if (mixing == nullptr || mixing->transposed.a || node.output().dtype() != DType::kFloat32) {
    return false;
  }
  std::vector<Edit> edits;  // From the last to the first.
  const Node* merge = rewriter.SoleUseOf<ReshapeOp>(node.input(0));
  if (merge != nullptr && !MergesGroup(merge->output(), merge->input(0))) return false;
  const Node* softmax = UndoEdits<SoftmaxOp>((merge ? merge : &node)->input(0), edits, rewriter);
  if (softmax == nullptr || softmax->As<SoftmaxOp>()->log) return false;
  AttentionOp op;
  const Node* scoring = nullptr;
  if (merge == nullptr) {
    scoring = UndoEdits<MatMulOp>(softmax->input(0), edits, rewriter);
  } else if (const Node* split = UndoEdits<ReshapeOp>(softmax->input(0), edits, rewriter);
             split != nullptr && split->output().dims() == merge->input(0).dims() &&
             MergesGroup(split->input(0), split->output())) {
    scoring = rewriter.SoleUseOf<MatMulOp>(split->input(0));
  }
  if (scoring == nullptr) return false;
  const int rank = scoring->output().rank();
  for (const Value x : {scoring->input(0), scoring->input(1), node.input(1)}) {
    if (!x.ranked() || x.rank() != rank || rank < 2) return false;
  }
  // Two dense layers with a softmax between them are faster as they are.
  if (scoring->input(1).is_constant() || node.input(1).is_constant()) return false;

  const Transposed transposed = scoring->As<MatMulOp>()->transposed;
  Value asking = scoring->input(0);
  if (merge != nullptr) {
    if (transposed.a) return false;
    const int64_t group = merge->input(0).size(-3);
    asking = WithQueryAxes(asking, 1, {group, SizeOf(asking, -2) / Int(group)});
  }
  Operand queries(asking, transposed.a);
  Operand keys(scoring->input(1), !transposed.b);
  Operand values(node.input(1), mixing->transposed.b);
  for (Operand* operand : {&queries, &keys, &values}) {
    if (operand != &values) UndoScaling(operand->value, op.scale);
    operand->UndoTranspose();
    if (operand != &values) UndoScaling(operand->value, op.scale);
  }
  if (merge != nullptr) {
    keys.AddGroupAxis();
    values.AddGroupAxis();
  } else if (const int64_t group = keys.Repeats();
             group > 1 && values.Repeats() == group &&
             keys.value.dim(keys.head_axis()) == values.value.dim(values.head_axis())) {
    op.group = group;
    keys.UndoRepeats();
    values.UndoRepeats();
  }
  queries.EndWithOneOf(1);
  keys.EndWithOneOf(2);
  values.EndWithOneOf(1);
  op.orders[op.kQueries] = queries.order;
  op.orders[op.kKeys] = keys.order;
  op.orders[op.kValues] = values.order;
  op.orders[op.kResult] = InOrder(asking.rank());

  Values inputs = {queries.value, keys.value, values.value, {}, {}};
  for (auto edit = edits.rbegin(); edit != edits.rend(); ++edit) {
    Value operand = edit->operand;
    const std::optional<BinaryFn> fn = edit->edit.fn;
    if (op.edits.empty() && !edit->edit.after_softmax && fn && fn != BinaryFn::kAdd &&
        operand.shape() && ElementCount(*operand.shape()) == 1) {
      const double number = UniformValue(operand).value_or(0);
      const auto scale =
          static_cast<float>(fn == BinaryFn::kMul ? op.scale * number : op.scale / number);
      if (std::isnormal(scale)) {
        op.scale = scale;
        continue;
      }
    }
    if (edit->opposite) operand = fn ? Neg(operand) : Not(operand);
    op.edits.push_back(edit->edit);
    inputs.push_back(operand);
  }
  const Value result = RebuildAs(op, node, inputs)[0];
  return rewriter.Replace(
      node.output(), merge ? WithQueryAxes(result, 2, {SizeOf(scoring->input(0), -2)}) : result);
}

bool FuseAttentionTranspose(Node& node, Rewriter& rewriter) {
  const auto* transpose = node.As<TransposeOp>();
  const Node* attention = transpose ? rewriter.SoleUseOf<AttentionOp>(node.input(0)) : nullptr;
  if (attention == nullptr) return false;
  const Shape& order = transpose->order;
  if (order.back() != order.size() - 1) return false;
  AttentionOp op = *attention->As<AttentionOp>();
  for (int64_t& axis : op.orders[op.kResult]) axis = std::ranges::find(order, axis) - order.begin();
  const Origin origin(attention->origin);
  return rewriter.Replace(node, RebuildAs(op, node, attention->inputs));
}

}  // namespace vivace
