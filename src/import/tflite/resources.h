#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "graph/graph.h"
#include "graph/state.h"
#include "import/tflite/file.h"
#include "ops/array/lookup.h"

namespace vivace::tflite {

// A file's variables and tables. The handle of one is a literal number, so that every use is
// resolved at import.
//
// A variable is taken to be a constant until an op assigns to it, and to keep its shape until one
// changes it. Graphs built on a belief that has since proved wrong must be built again.
class Resources {
 public:
  Value Handle(const std::string& name);

  // `declared` is the tensor that takes the result.
  Value Read(Value handle, const TensorInfo& declared);
  void Assign(Value handle, Value value);

  // The state of a recurrent op: a variable tensor, which is transient.
  Value ReadState(const std::string& name, const TensorInfo& tensor);
  void WriteState(const std::string& name, Value value);

  void FillTable(Value handle, Value keys, Value values);
  std::shared_ptr<const LookupTable> Table(Value handle);

  // The assignments that `build` makes take effect at once: they give initial values.
  void Initialize(FunctionRef<void()> build);

  // Whether a belief has proved wrong since the last call.
  bool TakeRevision() { return std::exchange(revised_, false); }
  const std::vector<Variable>& variables() const { return variables_; }

 private:
  struct Resource {
    std::string name;
    std::optional<Tensor> initial;
    bool read = false;
    int variable = -1;  // Its place in variables_, once it is known to change.
    std::shared_ptr<const LookupTable> table;
  };

  int Find(const std::string& name);
  Resource& Resolve(Value handle);
  Variable& VariableOf(Resource& resource);

  std::map<std::string, int> by_name_;
  std::vector<Resource> resources_;
  std::vector<Variable> variables_;
  bool initializing_ = false;
  bool revised_ = false;
};

}  // namespace vivace::tflite
