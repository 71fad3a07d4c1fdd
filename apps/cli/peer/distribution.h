#pragma once

#include <span>
#include <string>
#include <vector>

#include "peer/difference.h"

namespace vivace::cli {

// What one random output was in each of many calls with the same inputs.
class Draws {
 public:
  static constexpr int kCount = 400;

  void Add(const TensorView& output);

  // By the Kolmogorov-Smirnov test of each element, and of how far each draw as a whole lies from
  // the mean. The difference is the gap between two cumulative distributions, from 0 to 1. Equal
  // distributions fail less than once in a million times.
  Difference Compare(std::string name, const Draws& expected, const Tolerance& tolerance) const;

 private:
  std::vector<std::vector<double>> elements_;  // Evenly spaced ones, and then the output's size.
  int64_t stride_ = 1;
};

}  // namespace vivace::cli
