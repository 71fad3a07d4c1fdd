#pragma once

#include <string>

#include "vivace/tensor.h"

namespace vivace::cli {

// How far a tensor is from what it should be.
struct Difference {
  std::string name;
  double largest = 0;  // Infinite if the shapes, strings, or places of NaNs differ.
  double allowed = 0;
  std::string where;  // Such as "at (3, 0): 0.5, expected 0.75". Empty if they are the same.
  int64_t row = -1;   // The place on axis 0 of that, if it has one.
  std::string input;  // Where that row came from.

  bool agrees() const { return largest <= allowed; }
};

// Of one tensor. Whole numbers and strings may differ only by `rounding`.
struct Tolerance {
  double relative = 0;  // A share of the largest value that is expected.
  double absolute = 0;
  double rounding = 0;  // What the model's quantization accounts for.
};

Difference FindDifference(std::string name, const TensorView& actual, const TensorView& expected,
                          const Tolerance& tolerance);

}  // namespace vivace::cli
