#pragma once

#include <set>
#include <vector>

#include "graph/graph.h"
#include "import/tflite/file.h"
#include "import/tflite/resources.h"

namespace vivace::tflite {

// What all the subgraphs of one import share.
struct Context {
  const File& file;
  Resources resources;
  std::set<int> initializers_run;  // Subgraphs.
  int depth = 0;
  int64_t operators_built = 0;
};

// One translation of a subgraph into the graph that is being built: a value for each tensor.
class Scope {
 public:
  Scope(Context& context, int subgraph);

  // The outputs of a subgraph, given its inputs.
  static Values Call(Context& context, int subgraph, const Values& inputs);

  // Translates the operators, once the inputs are set. A variable tensor that has not been set is
  // read from the model's state first, and written back at the end.
  void Build();

  void Set(int tensor, Value value) { values_[tensor] = value; }
  Value Get(int tensor);  // Throws FormatError if it has no value yet, and is not a constant.
  Value Computed(int tensor) const { return values_[tensor]; }  // Null if it has no value yet.
  const Operator* Producer(int tensor) const { return producers_[tensor]; }

  Context& context() const { return context_; }
  const Subgraph& subgraph() const { return subgraph_; }

 private:
  void Translate(const Operator& op);

  Context& context_;
  int index_;
  const Subgraph& subgraph_;
  Values values_;
  std::vector<const Operator*> producers_;
};

}  // namespace vivace::tflite
