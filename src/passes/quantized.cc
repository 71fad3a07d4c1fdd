#include <algorithm>

#include "kernels/quantized/elementwise.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/math/reduce.h"
#include "ops/nn/pooling.h"
#include "ops/quantized/quantize.h"
#include "passes/match.h"
#include "passes/quantized_match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// `node` as an op on `bytes`, if it is that kind of pool, or reduces all the spatial axes.
Value PoolBytes(const Node& node, bool average, const ByteOperand& x, const ResultScale& result) {
  if (const auto* pool = node.As<PoolOp>()) {
    const Window& window = pool->window;
    const Shape none = Shape::Filled(pool->taps.size(), 0);
    const bool simple = pool->taps.size() <= 2 && ElementCount(window.dilations) == 1 &&
                        window.before == none && window.after == none &&
                        ElementCount(pool->taps) <= ByteKernels::kLongest;
    if (pool->average != average || !simple) return {};
    return Emit(QuantizedPoolOp{average, pool->taps, window, x.scale, result}, {x.bytes},
                result.dtype);
  }
  const auto* reduce = node.As<ReduceOp>();
  if (reduce == nullptr || reduce->fn != (average ? ReduceFn::kMean : ReduceFn::kMax)) return {};
  const int axes = x.bytes.ranked() ? x.bytes.rank() - 2 : 0;
  if (axes != 1 && axes != 2) return {};
  const PerAxis<bool> reduced = MarkAxes(reduce->axes, axes + 2);
  if (reduced[0] || reduced.back() || !reduced[1] || !reduced[axes]) return {};
  const Value y = Emit(QuantizedPoolOp{average, {}, Window().Completed(axes), x.scale, result},
                       {x.bytes}, result.dtype);
  return reduce->keep_axes ? y : Squeeze(y, reduce->axes);
}

// The bytes that `value` is a cast or a dequantization of. Either keeps their order.
std::optional<ByteOperand> FindOrderedBytes(Value value) {
  const Value before = value.node().input(0);
  if (value.node().As<CastOp>() && value.dtype() == DType::kInt32 && IsByte(before.dtype())) {
    return ByteOperand{before};
  }
  const std::optional<ByteOperand> x = FindByteOperand(value);
  return x && x->scale.scale > 0 ? x : std::nullopt;
}

}  // namespace

bool MakeQuantizedBinary(Node& node, Rewriter& rewriter) {
  const std::optional<ByteResult> result = FindByteResult(node, rewriter);
  const auto* op = result ? result->real.node().As<BinaryOp>() : nullptr;
  if (op == nullptr || op->fn > BinaryFn::kMul || op->activation != Activation()) return false;
  const std::optional<ByteOperand> a = FindByteOperand(result->real.node().input(0));
  const std::optional<ByteOperand> b = FindByteOperand(result->real.node().input(1));
  if (!a || !b || !IsModest((1.0 + a->scale.scale) * (1.0 + b->scale.scale), result->scale)) {
    return false;
  }
  const QuantizedBinaryOp made = {op->fn, a->scale, b->scale, result->scale};
  return rewriter.Replace(node.output(), Emit(made, {a->bytes, b->bytes}, result->scale.dtype));
}

bool MakeQuantizedAverage(Node& node, Rewriter& rewriter) {
  const std::optional<ByteResult> result = FindByteResult(node, rewriter);
  const Value real = result ? result->real.node().input(0) : Value();
  const std::optional<ByteOperand> x = real ? FindByteOperand(real) : std::nullopt;
  if (!x || !IsModest(x->scale.scale, result->scale)) return false;
  const Value made = PoolBytes(result->real.node(), true, *x, result->scale);
  return made && rewriter.Replace(node.output(), made);
}

bool MakeQuantizedMaximum(Node& node, Rewriter& rewriter) {
  if (!node.As<PoolOp>() && !node.As<ReduceOp>() && !node.As<ArgReduceOp>()) return false;
  const std::optional<ByteOperand> x = FindOrderedBytes(node.input(0));
  if (!x || x->bytes.is_constant() || !x->bytes.ranked()) return false;
  if (const auto* op = node.As<ArgReduceOp>()) {
    const int last = x->bytes.rank() - 1;
    const Dim length = x->bytes.dim(op->axis);
    return op->largest && ResolveAxis(op->axis, last + 1) == last && length.known() &&
           length.value() <= ByteKernels::kLongest &&
           rewriter.Replace(node.output(), Emit(QuantizedArgMaxOp{}, {x->bytes}, DType::kInt64));
  }
  // The largest of no bytes is not the largest of no wider numbers.
  const auto may_be_empty = [](Dim size) { return !size.known() || size == 0; };
  if (node.As<ReduceOp>() && std::ranges::any_of(x->bytes.dims().From(1), may_be_empty))
    return false;
  const Value most = PoolBytes(node, false, *x, FullRange(x->bytes.dtype()));
  return most && rewriter.Replace(node, Rebuild(node.input(0).node(), {most}));
}

// Reduce bounds the maximum of bytes that it has widened, which is idle once they are bytes again.
bool DropByteBound(Node& node, Rewriter& rewriter) {
  if (!IsPlain(node, BinaryFn::kMax) || !node.input(0).node().As<CastOp>()) return false;
  const std::optional<ByteOperand> x = FindOrderedBytes(node.input(0));
  return x && node.input(1).shape() == Shape() &&
         UniformValue(node.input(1)) == FullRange(x->bytes.dtype()).low &&
         rewriter.Replace(node.output(), node.input(0));
}

bool MakeQuantizedResize(Node& node, Rewriter& rewriter) {
  const std::optional<ByteResult> result = FindByteResult(node, rewriter);
  const auto* op = result ? result->real.node().As<ResizeOp>() : nullptr;
  if (op == nullptr || op->sampling.method != Sampling::kLinear) return false;
  // Only floats that come from bytes are sure to be finite.
  Value source = result->real;
  while (source.node().As<ResizeOp>()) source = source.node().input(0);
  const std::optional<ByteOperand> x = FindByteOperand(source);
  if (!x || !IsModest(1.0 + x->scale.scale, result->scale) || x->scale.scale > 1e20) return false;
  return rewriter.Replace(node.output(), Emit(QuantizedResizeOp{*op, result->scale},
                                              result->real.node().inputs, result->scale.dtype));
}

// Each part then becomes a table, or if it already has the result's scale, nothing at all.
bool QuantizeBeforeConcat(Node& node, Rewriter& rewriter) {
  const auto* op = node.As<QuantizeOp>();
  const Node* concat =
      op && !op->per_axis() ? rewriter.SoleUseOf<ConcatOp>(node.input(0)) : nullptr;
  if (concat == nullptr) return false;
  Values parts;
  for (const Value part : concat->inputs) parts.push_back(Rebuild(node, {part})[0]);
  return rewriter.Replace(node, Rebuild(node, parts, concat->op));
}

}  // namespace vivace
