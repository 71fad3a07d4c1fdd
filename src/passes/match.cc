#include "passes/match.h"

#include <algorithm>

#include "base/convert.h"
#include "eval/constants.h"
#include "graph/builder.h"
#include "ops/array/checks.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/nn/convolution.h"

namespace vivace {

std::optional<double> UniformValue(Value value) {
  while (value && (value.node().As<BroadcastToOp>() || value.node().As<TileOp>() ||
                   IsPlainView(value.node()))) {
    value = value.node().input(0);
  }
  const Tensor* literal = value ? value.literal() : nullptr;
  if (literal == nullptr || literal->size() == 0 || literal->dtype() >= DType::kComplex64) {
    return std::nullopt;
  }
  // All elements are alike if the bytes equal themselves shifted by one element.
  const std::byte* bytes = literal->bytes();
  if (!std::equal(bytes + SizeOf(literal->dtype()), bytes + literal->byte_size(), bytes)) {
    return std::nullopt;
  }
  return ToDoubles({literal->dtype(), {}, bytes})[0];
}

bool IsPlainView(const Node& node) { return node.op->traits().is_view && !IsCheck(node); }

Value BehindViews(Value value) {
  while (value.node().op->traits().is_view) value = value.node().input(0);
  return value;
}

std::optional<Shape> LiteralIntegers(Value value, int count) {
  if (value.shape() != Shape{count}) return std::nullopt;
  const std::optional<Tensor> literal = EvaluateLiteral(value);
  if (!literal) return std::nullopt;
  Shape numbers;
  for (int i = 0; i < count; ++i) numbers.push_back(IndexAt(*literal, i));
  return numbers;
}

bool IsPlain(const Node& node, BinaryFn fn) {
  const auto* op = node.As<BinaryOp>();
  return op != nullptr && op->fn == fn && op->activation.kind == Activation::kLinear;
}

bool IsFloatArithmetic(const Node& node) {
  const auto* op = node.As<BinaryOp>();
  return op != nullptr && op->fn <= BinaryFn::kDiv && IsPlain(node, op->fn) &&
         IsFloat(node.output().dtype()) && !node.output().is_constant();
}

bool IsPerChannel(Value operand, Value x) {
  const std::optional<Shape> shape = operand.shape();
  if (!operand.is_constant() || !shape || !x.ranked() || x.rank() < std::max(shape->size(), 1) ||
      !x.dim(-1).known()) {
    return false;
  }
  const int64_t count = ElementCount(*shape);
  return count == 1 || (count == shape->back() && count == x.size(-1));
}

Value AsChannels(Value operand, Value x) {
  const Value vector = operand.rank() == 1 ? operand : Reshape(operand, {-1});
  return vector.dim(0) == x.dim(-1) ? vector : BroadcastTo(vector, Ints({x.size(-1)}));
}

bool IsPointwiseConvolution(const Node& node) {
  const auto* op = node.As<ConvolutionOp>();
  const std::optional<Shape> filter = op ? node.input(op->kWeights).shape() : std::nullopt;
  if (!filter || op->transposed) return false;
  const Window& window = op->window;
  for (int axis = 0; axis < window.strides.size(); ++axis) {
    const bool padded = !window.same && (window.before[axis] != 0 || window.after[axis] != 0);
    if ((*filter)[axis] != 1 || window.strides[axis] != 1 || padded) return false;
  }
  return true;
}

std::optional<int64_t> PlaceInStack(const Node& node, int axis) {
  const auto* op = node.As<GatherOp>();
  const Value stack = node.input(0);
  if (op == nullptr || op->batch_axes != 0 || node.input(1).shape() != Shape() || !stack.ranked() ||
      ResolveAxis(op->axis, stack.rank()) != axis || !stack.dim(axis).known()) {
    return std::nullopt;
  }
  const double place = UniformValue(node.input(1)).value_or(-1);
  if (place < 0 || place >= static_cast<double>(stack.size(axis))) return std::nullopt;
  return static_cast<int64_t>(place);
}

}  // namespace vivace
