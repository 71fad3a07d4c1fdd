#pragma once

#include <string>

#include "ops/math/matmul.h"

namespace vivace {

// A DenseOp whose weights are int8, of shape (outputs, inputs), with a float scale for each output.
// A kernel may round the input, as TensorFlow Lite's dynamic-range ops do. Made by a pass.
struct DynamicDenseOp : LinearOp {
  static constexpr int kScales = kResidual + 1;
  static constexpr OpTraits kTraits = {.name = "DynamicDense"};

  std::string Attributes() const { return ToString(activation); }
  static void Infer(Inference& shapes);
  void Evaluate(Frame& frame) const;
};

}  // namespace vivace
