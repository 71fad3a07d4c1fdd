#pragma once

#include <string>

#include "options.h"
#include "vivace/tensor.h"

namespace vivace::cli {

// How far a tensor is from what it should be.
struct Difference {
  std::string name;
  double largest = 0;  // Infinite if the shapes, strings, or places of NaNs differ.
  double allowed = 0;
  std::string where;  // Such as "at (3, 0): 0.5, expected 0.75". Empty if they are the same.

  bool agrees() const { return largest <= allowed; }
};

// Floats may differ by the options' tolerances, quantized numbers by their steps, and all else not.
Difference FindDifference(std::string name, const TensorView& actual, const TensorView& expected,
                          bool quantized, const VerifyOptions& options);

}  // namespace vivace::cli
