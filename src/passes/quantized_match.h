#pragma once

#include <optional>

#include "ops/quantized/integer.h"
#include "passes/rewrite.h"

namespace vivace {

// The two ends of Quantize(float op(Dequantize(operands))), where they are bytes with one scale.

struct ByteOperand {
  Value bytes;
  OperandScale scale;
};
// What `real` was dequantized from.
std::optional<ByteOperand> FindByteOperand(Value real);

// Constant bytes, with one zero point. If there are several scales they run along their axis.
struct ByteConstant {
  Value bytes;
  Quantization quantization;
  bool dynamic_range;
};
// The bytes that `real` was dequantized from, with the same transposes and views applied.
std::optional<ByteConstant> FindByteConstant(Value real, int depth_left = 8);

struct ByteResult {
  Value real;  // Nothing else uses it.
  ResultScale scale;
};
// What `node` quantizes. Clamps on the way, such as relu, become the bounds of the scale.
std::optional<ByteResult> FindByteResult(const Node& node, const Rewriter& rewriter);

// Whether kernels can multiply by `factor` / result.scale in float, without reaching infinity.
bool IsModest(double factor, const ResultScale& result);

// The whole range of a type of bytes, at a scale of 1.
ResultScale FullRange(DType dtype);
bool InRange(int64_t value, DType dtype);

}  // namespace vivace
