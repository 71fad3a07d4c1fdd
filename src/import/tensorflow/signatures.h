#pragma once

#include <string>
#include <vector>

#include "import/tensorflow/graph_def.h"
#include "vivace/signature.h"

namespace vivace::tensorflow {

// An input or output of a signature, and the graph's tensors that it is made of.
struct Port {
  TensorSpec spec;            // Of an output, only the name and the ragged rank are to be trusted.
  std::vector<Edge> tensors;  // Values, then any row splits.
  DType splits_dtype = DType::kInt64;
};

struct SignatureDef {
  std::string name;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::string refusal;             // If it takes or gives a type that vivace lacks.
  bool needs_input_names = false;  // If the file keeps no order of its inputs.
};

// The signatures of a MetaGraphDef, the default one first. Inputs are in the order of the arguments
// of the function that was exported, and the parts of a ragged one are put together again.
std::vector<SignatureDef> SavedSignatures(Proto meta_graph, const Body& graph,
                                          const Library& library);

// The signature of a frozen graph: from `inputs`, and then the placeholders, queues and iterators
// that `outputs` still need. By default those are the nodes that nothing consumes. If some
// placeholders have defaults, a second signature, "all_inputs", takes those too.
std::vector<SignatureDef> FrozenSignatures(const Body& graph,
                                           const std::vector<std::string>& inputs,
                                           std::vector<std::string> outputs);

// The shape that a placeholder declares.
std::optional<Shape> PlaceholderShape(const Body& graph, int place);

}  // namespace vivace::tensorflow
