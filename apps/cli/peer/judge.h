#pragma once

#include <map>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "peer/difference.h"
#include "subject.h"

namespace vivace::cli {

// Says whether a model's outputs are near enough to a reference's.
//
// Runtimes round a quantized model's sums in different ways, and each layer spreads the steps by
// which they differ. How far depends on the model, so it is measured: as the change in the outputs
// when inputs move by one step, or for a float model by their last bit.
class Judge {
 public:
  Judge(const Subject& subject, const VerifyOptions& options);

  // To be called with the inputs of each call, before its outputs are compared.
  void MeasureNoise(std::span<const Tensor> inputs);
  // A difference for each tensor, but one for all those of a detector.
  std::vector<Difference> Compare(std::span<const Tensor> actual,
                                  std::span<const Tensor> expected) const;

 private:
  std::vector<Tensor> Run(std::span<const Tensor> inputs) const;

  const Subject& subject_;
  const VerifyOptions& options_;
  std::vector<double> steps_;  // Empty unless the model computes on quantized numbers.
  std::map<std::string, int> roles_;
  std::map<std::string, double> noise_;  // By the name of a difference.
  std::mt19937 random_{0};
};

}  // namespace vivace::cli
