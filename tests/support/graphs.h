#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "graph/builder.h"
#include "graph/module.h"
#include "runtime/stream.h"

namespace vivace {

// Builds a graph: declares its inputs, and returns its outputs. It may add variables and weights.
using GraphBuilder = std::function<Values(Module&)>;

Module ModuleOf(const GraphBuilder& build);

// The outputs of a graph with no inputs, by the reference loops.
std::vector<Tensor> Compute(const std::function<Values()>& build);
Tensor ComputeOne(const std::function<Value()>& build);

// Seeded numbers from -1 to 1, as a tensor, a literal, or a weight of the module.
Tensor Random(const Shape& shape, int seed = 0);
Value RandomWeight(Module& module, const Shape& shape);

// Floats may differ by this much of the largest magnitude, or of 1. NaN equals NaN.
void ExpectClose(const TensorView& actual, const TensorView& expected, double tolerance = 1e-5);

// One graph twice: optimized on the planned runtime, and as it was built on the reference
// interpreter.
class Twins {
 public:
  explicit Twins(const GraphBuilder& build);

  // Runs both, expects them to agree, and returns the planned runtime's results.
  std::vector<Tensor> Run(const std::vector<Tensor>& inputs);

  Engine& engine() { return planned_engine_; }
  Engine& reference_engine() { return reference_engine_; }
  Stream& stream() { return planned_; }
  // The ops that have work to do in a call, such as "Dense Softmax".
  std::string Steps() const;

 private:
  Engine planned_engine_;
  Engine reference_engine_;
  Stream planned_{planned_engine_, Stream::kOwned};
  Stream reference_{reference_engine_, Stream::kOwned};
};

}  // namespace vivace
