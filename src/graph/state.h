#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/memory.h"
#include "graph/table_changes.h"
#include "graph/undo_log.h"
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

// A copy of a tensor, in memory that the next copy reuses.
struct TensorCopy {
  Tensor value;
  Buffer buffer;

  const TensorView& Set(const TensorView& from);
};

// The variables of one stream of calls. Writes take effect for later calls only at Commit, so a
// call that fails leaves the state as it was. A new value is kept beside the old one, and a change
// in place is logged. Once warm, only strings allocate.
class State {
 public:
  State() = default;
  explicit State(std::span<const Variable> variables);

  // Valid until the next Write.
  const TensorView& Read(int variable) const;
  void Write(int variable, const TensorView& value);
  // A variable of numbers, of a fixed shape, to change in place. Save each part to log() first.
  const TensorView& Edit(int variable);
  UndoLog& log() { return log_; }
  // Of the lookup table whose keys this variable counts.
  TableChanges& Changes(int variable) { return tables_[variable]; }

  void Commit();
  void Rollback();
  void Reset();
  void ResetTransient();

 private:
  struct Slot {
    Variable variable;
    TensorCopy current;
    TensorCopy pending;
    bool written = false;
  };
  std::vector<Slot> slots_;
  std::map<int, TableChanges> tables_;
  UndoLog log_;
};

}  // namespace vivace
