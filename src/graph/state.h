#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/memory.h"
#include "vivace/tensor.h"

namespace vivace {

// A tensor that carries over from one call to the next.
struct Variable {
  std::string name;
  Tensor initial;
  // Whether a write may change its shape. If not, reading it costs no binding in mid-run.
  bool resizable = false;
  // Whether Model's own calls start it afresh each time. Only a session then carries it over.
  bool transient = false;
};

// The variables of one stream of calls. Writes take effect for later calls only at Commit, so a
// call that fails leaves the state as it was. Once warm, only strings allocate.
class State {
 public:
  State() = default;
  explicit State(std::span<const Variable> variables);

  // Valid until the next Write.
  const TensorView& Read(int variable) const;
  void Write(int variable, const TensorView& value);

  void Commit();
  void Rollback();
  void Reset();
  void ResetTransient();

 private:
  struct Version {
    Tensor value;
    Buffer buffer;
  };
  struct Slot {
    Variable variable;
    Version current;
    Version pending;
    bool written = false;
  };
  std::vector<Slot> slots_;
};

}  // namespace vivace
