#pragma once

#include <string>

#include "graph/graph.h"
#include "ops/math/unary.h"

namespace vivace {

// A quantized op is written as Quantize(float op(Dequantize(operands))). That is what it means, and
// passes replace the whole pattern by an integer kernel. Dequantize of a literal is never folded.

// round(x / scale) + zero_point, saturated to `dtype`, an integer of at most 32 bits. Ties go to
// even, and NaN to the zero point. `x` is a float. The result has ValueInfo::quantization set.
Value Quantize(Value x, DType dtype, const Quantization& quantization);

// scale * (x - zero_point), as float32. `x` is an integer.
Value Dequantize(Value x, const Quantization& quantization);

// The same for the weights of a dynamic-range op, which is free to round its other operand.
Value DequantizeDynamic(Value weights, const Quantization& quantization);

// What the two ops share. There are as many zero points as scales, at least one. If there is just
// one, the axis is 0 and means nothing; otherwise it is not negative. Scales are finite and not
// negative, and those of a QuantizeOp are positive.
struct QuantizationOp : ElementwiseOp {
  Quantization quantization;

  bool per_axis() const { return quantization.scales.size() > 1; }
  void Infer(Inference& shapes) const;
  bool KeepsRowsApart(const Node& /*node*/) const { return !per_axis() || quantization.axis > 0; }
};

struct QuantizeOp : QuantizationOp {
  static constexpr OpTraits kTraits = {.name = "Quantize"};
  DType to;

  std::string Attributes() const;
  void Evaluate(Frame& frame) const;
};

struct DequantizeOp : QuantizationOp {
  static constexpr OpTraits kTraits = {.name = "Dequantize"};
  bool dynamic_range = false;

  std::string Attributes() const;
  void Evaluate(Frame& frame) const;
};

// Such as "scale=0.5, zero=3". Parameters along an axis are given as a 128-bit digest.
std::string ToString(const Quantization& quantization);

}  // namespace vivace
