#pragma once

// Ops on int8 and uint8 tensors. Passes make each from Quantize(float op(Dequantize(operands))),
// which is what it means, so they have no builder functions.

#include <string>

#include "graph/graph.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "ops/media/resize.h"
#include "ops/nn/window.h"

namespace vivace {

// An operand's integers stand for scale * (integer - zero). The zero is in the range of its dtype.
struct OperandScale {
  float scale = 1;
  int zero = 0;
};

// A real result becomes round(real / scale) + zero, held between `low` and `high`.
struct ResultScale {
  DType dtype = DType::kInt8;
  float scale = 1;
  int zero = 0;
  int low = -128;
  int high = 127;

  int operator()(double real) const;
};

// Each output is a sum of products of integers, times its entry in the float vector kScales, plus
// that in the optional kBias. The sums fit an int32.
struct QuantizedLinearOp {
  enum { kX, kWeights, kScales, kBias };
  int x_zero = 0;
  int weight_zero = 0;
  ResultScale result;

  std::string Attributes() const;
  // Checks the vectors against the result's dims, and sets those.
  static void InferResult(Inference& shapes, const Dims& dims);
  static bool KeepsRowsApart(const Node& node);
};

// The weights are (outputs, inputs).
struct QuantizedDenseOp : QuantizedLinearOp {
  static constexpr OpTraits kTraits = {.name = "QuantizedDense"};

  static Dims ProductDims(Inference& shapes);
  static void Infer(Inference& shapes) { InferResult(shapes, ProductDims(shapes)); }
  void Evaluate(Frame& frame) const;
};

// Over two spatial axes. The filter is (outputs, height, width, channels / groups). Otherwise as
// ConvolutionOp.
struct QuantizedConvolutionOp : QuantizedLinearOp {
  static constexpr int kSizes = kBias + 1;
  static constexpr OpTraits kTraits = {.name = "QuantizedConvolution", .shape_inputs = 1 << kSizes};
  Window window;
  bool transposed = false;
  int64_t groups = 1;

  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
};

// Adds, subtracts or multiplies, with broadcasting.
struct QuantizedBinaryOp {
  static constexpr OpTraits kTraits = {.name = "QuantizedBinary"};
  BinaryFn fn;
  OperandScale a;
  OperandScale b;
  ResultScale result;

  std::string Attributes() const;
  static void Infer(Inference& shapes) { BinaryOp::Infer(shapes); }
  void Evaluate(Frame& frame) const;
  static bool KeepsRowsApart(const Node& node) { return BinaryOp::KeepsRowsApart(node); }
};

// Any function of one byte. The second input has its 256 results, in the order of the unsigned
// bytes.
struct TableOp : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "Table"};

  static void Infer(Inference& shapes);
  static void Evaluate(Frame& frame);
};

// As PoolOp, over one or two spatial axes, with no dilation and no window wholly in the padding.
// With no taps, one window covers everything. A maximum ignores the scales.
struct QuantizedPoolOp {
  static constexpr OpTraits kTraits = {.name = "QuantizedPool"};
  bool average;
  Shape taps;
  Window window;
  OperandScale x;
  ResultScale result;

  Shape TapsOver(const Shape& input) const { return taps.empty() ? SpatialAxes(input) : taps; }
  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  static bool KeepsRowsApart(const Node& /*node*/) { return true; }
};

// The last pass of a linear resize, from floats straight to bytes.
struct QuantizedResizeOp {
  static constexpr OpTraits kTraits = {.name = "QuantizedResize", .shape_inputs = 0b10};
  ResizeOp resize;
  ResultScale result;

  std::string Attributes() const;
  void Infer(Inference& shapes) const { resize.Infer(shapes); }
  void Evaluate(Frame& frame) const;
  bool KeepsRowsApart(const Node& node) const { return resize.KeepsRowsApart(node); }
};

// ArgMax along the last axis, which is not empty.
struct QuantizedArgMaxOp {
  static constexpr OpTraits kTraits = {.name = "QuantizedArgMax"};

  static void Infer(Inference& shapes);
  static void Evaluate(Frame& frame);
  static bool KeepsRowsApart(const Node& node);
};

inline bool IsByte(DType dtype) { return dtype == DType::kInt8 || dtype == DType::kUInt8; }

// For reference loops: an element of a tensor of bytes.
inline int ByteAt(const TensorView& x, int64_t i) {
  return x.dtype() == DType::kInt8 ? int{x.data<int8_t>()[i]} : int{x.data<uint8_t>()[i]};
}
inline void SetByte(const TensorView& y, int64_t i, int value) {
  y.bytes()[i] = static_cast<std::byte>(value);
}

std::string ToString(const OperandScale& operand);
std::string ToString(const ResultScale& result);

}  // namespace vivace
