#pragma once

#include <string_view>

#include "base/activation.h"
#include "graph/graph.h"

namespace vivace {

struct Transposed {
  bool a = false;
  bool b = false;
};

// Multiplies the matrices on the last two axes, and broadcasts the axes before them. If `b` is a
// single matrix, `a` may also be a vector.
Value MatMul(Value a, Value b, Transposed transposed = {});

// NumPy's einsum, built from transposes, sums and MatMul. The operands' ranks must be known, and no
// letter may appear twice in one of them.
Value Einsum(std::string_view equation, const Values& operands);

struct MatMulOp {
  static constexpr OpTraits kTraits = {.name = "MatMul"};
  Transposed transposed;

  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  bool KeepsRowsApart(const Node& node) const;
};

// What ops share that passes fuse a linear map into: the result is
// activation(map(x, weights) + bias + residual). The weights have the outputs on their last axis.
// The bias is a vector, and the residual has the result's shape; both are optional.
struct LinearOp {
  enum { kX, kWeights, kBias, kResidual };
  Activation activation;

  // Checks the bias and the residual against the result's dims, and sets those.
  static void InferResult(Inference& shapes, const Dims& result);
  // Turns the map's result, in the output, into the op's.
  void Finish(Frame& frame) const;
  static bool KeepsRowsApart(const Node& node);
};

// A product with a constant float matrix of shape (inputs, outputs). Made by a pass.
struct DenseOp : LinearOp {
  static constexpr OpTraits kTraits = {.name = "Dense"};

  std::string Attributes() const { return ToString(activation); }
  static void Infer(Inference& shapes);
  void Evaluate(Frame& frame) const;
};

}  // namespace vivace
