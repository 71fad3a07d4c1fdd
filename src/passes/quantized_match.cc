#include "passes/quantized_match.h"

#include <algorithm>
#include <cmath>

#include "ops/array/layout.h"
#include "ops/common.h"
#include "ops/quantized/quantize.h"

namespace vivace {
namespace {

bool HasOneScale(const QuantizationOp* op, DType dtype) {
  return op != nullptr && IsByte(dtype) && !op->per_axis() &&
         InRange(op->quantization.zero_points[0], dtype);
}

std::optional<Activation> AsClamp(const Node* node) {
  if (node == nullptr) return std::nullopt;
  const Activation& activation = node->As<ActivateOp>()->activation;
  if (activation.kind == Activation::kRelu) return Activation::Clamp(0, INFINITY);
  if (activation.kind == Activation::kClamp && activation.alpha <= activation.beta)
    return activation;
  return std::nullopt;
}

// Where an axis of `from` is in a view of it, if it is still there.
std::optional<int> AxisInView(const Shape& from, int axis, const Shape& view) {
  for (int i = 0; i < view.size(); ++i) {
    if (view[i] == from[axis] && SizeBetween(view, 0, i) == SizeBetween(from, 0, axis)) return i;
  }
  return std::nullopt;
}

}  // namespace

std::optional<ByteOperand> FindByteOperand(Value real) {
  const auto* op = real.node().As<DequantizeOp>();
  const Value bytes = real.node().input(0);
  if (op == nullptr || !HasOneScale(op, bytes.dtype())) return std::nullopt;
  const Quantization& quantization = op->quantization;
  return ByteOperand{bytes,
                     {quantization.scales[0], static_cast<int>(quantization.zero_points[0])}};
}

std::optional<ByteConstant> FindByteConstant(Value real, int depth_left) {
  const Node& node = real.node();
  if (!real.is_constant() || !real.shape() || ElementCount(*real.shape()) == 0) return std::nullopt;
  if (const auto* op = node.As<DequantizeOp>()) {
    const std::vector<int64_t>& zeros = op->quantization.zero_points;
    const DType dtype = node.input(0).dtype();
    const bool fits = IsByte(dtype) && InRange(zeros[0], dtype) &&
                      std::ranges::count(zeros, zeros[0]) == std::ssize(zeros);
    return fits ? std::optional(ByteConstant{node.input(0), op->quantization, op->dynamic_range})
                : std::nullopt;
  }
  const auto* transpose = node.As<TransposeOp>();
  if (depth_left == 0 || (!transpose && !node.op->traits().is_view)) return std::nullopt;
  std::optional<ByteConstant> weights = FindByteConstant(node.input(0), depth_left - 1);
  if (!weights) return std::nullopt;
  if (int& axis = weights->quantization.axis; weights->quantization.scales.size() > 1) {
    const std::optional<int> moved =
        transpose ? std::ranges::find(transpose->order, axis) - transpose->order.begin()
                  : AxisInView(*node.input(0).shape(), axis, *real.shape());
    if (!moved) return std::nullopt;
    axis = *moved;
  }
  Values inputs = node.inputs;
  inputs[0] = weights->bytes;
  weights->bytes = Builder::Current().AddNode(node.op, inputs, {inputs[0].dtype()})[0];
  return weights;
}

std::optional<ByteResult> FindByteResult(const Node& node, const Rewriter& rewriter) {
  const auto* op = node.As<QuantizeOp>();
  if (op == nullptr || !HasOneScale(op, op->to) || node.output().is_constant()) return std::nullopt;
  ByteResult result = {node.input(0), FullRange(op->to)};
  ResultScale& scale = result.scale;
  scale.scale = op->quantization.scales[0];
  scale.zero = static_cast<int>(op->quantization.zero_points[0]);
  while (const auto clamp = AsClamp(rewriter.SoleUseOf<ActivateOp>(result.real))) {
    scale = {scale.dtype, scale.scale, scale.zero, scale(clamp->alpha), scale(clamp->beta)};
    result.real = result.real.node().input(0);
  }
  if (rewriter.Uses(result.real) != 1) return std::nullopt;
  return result;
}

bool IsModest(double factor, const ResultScale& result) { return factor / result.scale < 1e20; }

ResultScale FullRange(DType dtype) {
  const int low = dtype == DType::kInt8 ? -128 : 0;
  return {.dtype = dtype, .low = low, .high = low + 255};
}

bool InRange(int64_t value, DType dtype) {
  return FullRange(dtype).low <= value && value <= FullRange(dtype).high;
}

}  // namespace vivace
