#pragma once

#include <memory>
#include <vector>

#include "graph/module.h"
#include "runtime/kernel.h"
#include "runtime/plan.h"

namespace vivace {

// A plan with one set of weights: its constants computed, and its kernels chosen and packed.
// Immutable, so threads share it. The plan must outlive it.
struct Program {
  Program(const Plan& plan, Packings& packings);

  struct Step {
    std::unique_ptr<Kernel> kernel;  // Null if the step has nothing to run.
    std::vector<Program> subprograms;
  };

  const Plan& plan;
  std::vector<Step> steps;  // One for each of the plan's.
  // One for each place: for a constant its value, and for any other an empty tensor of its dtype.
  std::vector<Tensor> values;
};

}  // namespace vivace
