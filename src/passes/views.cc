#include <algorithm>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/math/matmul.h"
#include "ops/math/unary.h"
#include "ops/nn/normalize.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// What `value` is a view of, or null. An EnsureShape is there for its check, and stays.
Value Viewed(Value value) {
  const Node& node = value.node();
  const bool plain = IsPlainView(node) && !node.As<EnsureShapeOp>() && value.ranked() &&
                     value.dtype() == DType::kFloat32 && !value.is_constant();
  return plain && node.input(0).ranked() ? node.input(0) : Value();
}

bool ShareLastAxes(Value a, Value b, int count) {
  return a.rank() >= count && b.rank() >= count &&
         a.dims().From(a.rank() - count) == b.dims().From(b.rank() - count);
}

// A constant that does to `x` what `constant` does to `view`, or null.
Value ForOriginal(Value constant, Value view, Value x) {
  const std::optional<Shape> shape = constant.is_constant() ? constant.shape() : std::nullopt;
  if (!shape || shape->size() > view.rank() || x.rank() == 0) return {};
  const int64_t count = ElementCount(*shape);
  if (count == 1) return shape->empty() ? constant : Reshape(constant, Ints({}));
  const auto ones = std::ranges::find_if(*shape, [](int64_t size) { return size != 1; });
  const Dims varying = constant.dims().From(static_cast<int>(ones - shape->begin()));
  if (varying != view.dims().From(view.rank() - varying.size()) || x.dim(-1) != count) return {};
  return shape->size() == 1 ? constant : Reshape(constant, {count});
}

// The inputs with which a node does the same work before the views, and the dims of its result
// then.
struct Earlier {
  Values inputs;
  Dims dims;
};

std::optional<Earlier> ProductBeforeViews(const Node& node, Transposed transposed) {
  const Value a = Viewed(node.input(0));
  const Value b = Viewed(node.input(1));
  const Value weights = node.input(1);
  if (!a || a.rank() < 2 || !weights.ranked()) return std::nullopt;
  Dims dims = a.dims();
  dims.back() = node.output().dim(-1);
  if (weights.is_constant() && weights.rank() == 2 && !transposed.a) {
    if (ShareLastAxes(a, node.input(0), 1)) return Earlier{{a, weights}, dims};
  } else if (b && ShareLastAxes(a, node.input(0), 2) && ShareLastAxes(b, node.input(1), 2)) {
    const auto stack = [](Value x) { return x.dims().Sub(0, x.rank() - 2); };
    dims[dims.size() - 2] = node.output().dim(-2);
    if (stack(a) == stack(b) && stack(node.input(0)) == stack(node.input(1))) {
      return Earlier{{a, b}, dims};
    }
  }
  return std::nullopt;
}

std::optional<Earlier> BinaryBeforeViews(const Node& node) {
  const int side = Viewed(node.input(0)) ? 0 : 1;
  const Value view = node.input(side);
  const Value other = node.input(1 - side);
  const Value x = Viewed(view);
  if (!x || !SameShape(view, node.output())) return std::nullopt;
  Values inputs = {x, x};
  if (const Value second = Viewed(other)) {
    if (!SameShape(other, view) || !SameShape(second, x)) return std::nullopt;
    inputs[1 - side] = second;
  } else {
    inputs[1 - side] = ForOriginal(other, view, x);
  }
  return inputs[1 - side] ? std::optional(Earlier{inputs, x.dims()}) : std::nullopt;
}

std::optional<Earlier> BeforeViews(const Node& node) {
  if (const auto* op = node.As<MatMulOp>()) return ProductBeforeViews(node, op->transposed);
  if (node.As<BinaryOp>()) return BinaryBeforeViews(node);
  const bool by_rows = node.As<SoftmaxOp>() || node.As<LayerNormOp>();
  if (!by_rows && !node.As<ActivateOp>() && !node.As<UnaryOp>()) return std::nullopt;
  Values inputs = node.inputs;
  inputs[0] = Viewed(inputs[0]);
  if (!inputs[0] || (by_rows && !ShareLastAxes(inputs[0], node.input(0), 1))) return std::nullopt;
  return Earlier{inputs, inputs[0].dims()};
}

}  // namespace

bool ForwardShape(Node& node, Rewriter& rewriter) {
  if (!node.As<ShapeOfOp>()) return false;
  const Value x = node.input(0);
  const auto known = [&](Dim dim) { return rewriter.sizes().Knows(dim); };
  // The inputs of the graph have no inputs themselves.
  return !x.node().inputs.empty() && x.ranked() && std::ranges::all_of(x.dims(), known) &&
         rewriter.Replace(node.output(), rewriter.sizes().ShapeFor(x.dims()));
}

bool MergeViews(Node& node, Rewriter& rewriter) {
  const Value between = IsPlainView(node) ? Viewed(node.output()) : Value();
  const Value x = between ? Viewed(between) : Value();
  return x && rewriter.sizes().CanView(x.dims(), node.output().dims()) &&
         rewriter.Replace(node.output(), rewriter.sizes().ViewAs(x, node.output().dims()));
}

// With a mask whose sizes are not known to be the scores' own, their sum might be the larger. A
// reshape of it to as many elements as the scores have shows that it is not.
bool PinBroadcast(Node& node, Rewriter& rewriter) {
  const Value sum = node.As<ReshapeOp>() ? Viewed(node.output()) : Value();
  if (rewriter.SoleUseOf<BinaryOp>(sum) == nullptr) return false;
  const Value scores = sum.node().input(0);
  const Value mask = sum.node().input(1);
  if (SameShape(scores, sum) || scores.rank() != sum.rank() ||
      Product(scores.dims()) != Product(node.output().dims()))
    return false;
  Dims pinned = scores.dims().From(scores.rank() - mask.rank());
  for (int axis = 0; axis < mask.rank(); ++axis) {
    if (mask.dim(axis) == 1) pinned[axis] = 1;
    if (!rewriter.sizes().Knows(pinned[axis])) return false;
  }
  if (pinned == scores.dims()) return false;
  const Value result =
      Rebuild(sum.node(), {scores, BroadcastTo(mask, rewriter.sizes().ShapeFor(pinned))})[0];
  return SameShape(result, scores) &&
         rewriter.Replace(node, Rebuild(node, {result, node.input(1)}));
}

bool SinkView(Node& node, Rewriter& rewriter) {
  if (node.outputs.size() != 1 || node.output().dtype() != DType::kFloat32 ||
      !node.output().ranked()) {
    return false;
  }
  const std::optional<Earlier> earlier = BeforeViews(node);
  const Dims& dims = node.output().dims();
  if (!earlier || !rewriter.sizes().CanView(earlier->dims, dims)) return false;
  const Value result = Rebuild(node, earlier->inputs)[0];
  return result.dims() == earlier->dims &&
         rewriter.Replace(node.output(), rewriter.sizes().ViewAs(result, dims));
}

// Between two views, as after attention has its heads joined, one is enough.
bool HoistViewOfDense(Node& node, Rewriter& rewriter) {
  const Node* dense =
      IsPlainView(node) ? rewriter.SoleUseOf<DenseOp>(Viewed(node.output())) : nullptr;
  if (dense == nullptr || dense->input(DenseOp::kResidual) ||
      !ShareLastAxes(dense->output(), node.output(), 1))
    return false;
  Values inputs = dense->inputs;
  const Value x = Viewed(inputs[0]);
  Dims dims = node.output().dims();
  dims.back() = inputs[0].dim(-1);
  if (!x || !rewriter.sizes().CanView(x.dims(), dims)) return false;
  inputs[0] = rewriter.sizes().ViewAs(x, dims);
  const Origin origin(dense->origin);
  return rewriter.Replace(node, Rebuild(*dense, inputs));
}

}  // namespace vivace
