#pragma once

#include <initializer_list>

#include "runtime/predict.h"
#include "support/graphs.h"

namespace vivace {

// Calls a graph as a Model calls a file's: on streams that its engine lends.
class Lender {
 public:
  explicit Lender(const GraphBuilder& build) : engine_(ModuleOf(build), "model", {}) {}

  Engine& engine() { return engine_; }
  std::vector<Tensor> Run(std::initializer_list<TensorView> inputs) {
    return CopiesOf(StreamPool::Loan(engine_.streams())->Run(0, inputs));
  }
  void ResetStates() { StreamPool::Loan(engine_.streams())->ResetStates(); }

 private:
  Engine engine_;
};

}  // namespace vivace
