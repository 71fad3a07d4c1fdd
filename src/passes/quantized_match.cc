#include "passes/quantized_match.h"

#include <cmath>

#include "ops/quantize.h"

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

}  // namespace

std::optional<ByteOperand> FindByteOperand(Value real) {
  const auto* op = real.node().As<DequantizeOp>();
  const Value bytes = real.node().input(0);
  if (op == nullptr || !HasOneScale(op, bytes.dtype())) return std::nullopt;
  const Quantization& quantization = op->quantization;
  return ByteOperand{bytes,
                     {quantization.scales[0], static_cast<int>(quantization.zero_points[0])}};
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
