#pragma once

#include <span>
#include <string_view>

#include "import/tflite/operation.h"

namespace vivace::tflite {

// A row in the table of operators.
struct OpKind {
  // Returns the operator's one output, or all of them.
  struct Converter {
    // NOLINTBEGIN(google-explicit-constructor)
    constexpr Converter(Value (*function)(Operation&)) : single(function) {}
    constexpr Converter(Values (*function)(Operation&)) : general(function) {}
    // NOLINTEND(google-explicit-constructor)
    Value (*single)(Operation&) = nullptr;
    Values (*general)(Operation&) = nullptr;
  };

  std::string_view name;
  Converter convert;
};

using OpTable = std::span<const OpKind>;

// One for each file of ops/.
OpTable ActivationOps();
OpTable ArithmeticOps();
OpTable ControlOps();
OpTable ConvolutionOps();
OpTable CustomOps();
OpTable IndexingOps();
OpTable LayoutOps();
OpTable RandomOps();
OpTable RecurrentOps();
OpTable ReductionOps();
OpTable SlicingOps();
OpTable StableHloOps();

// For a custom op named "Flex" and then as a TensorFlow op.
Values FlexOp(Operation& op);

// The operator's outputs. Throws UnsupportedError if no table has it.
Values Convert(Operation& op);

}  // namespace vivace::tflite
