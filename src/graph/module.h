#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "graph/state.h"
#include "vivace/signature.h"

namespace vivace {

// All that an importer needs to build a model again with no file: the format's own description of
// the graph, and the weights and assets that it reaches. A serialized model holds this, never the
// IR. So the name of a format and the names and meanings of its parts are a stored format too.
struct Source {
  struct Part {
    std::string name;
    Tensor value;
    // If set, a kernel holds the elements, which are float32, and `value` has only their shape.
    std::function<void(float*)> unpack;

    Tensor Read() const;
  };

  std::string format;  // Which importer reads it: "keras", "tensorflow" or "tflite".
  std::vector<Part> parts;
  std::string precision;  // As in LoadOptions.

  // These return the new part's place. Text is stored as a vector of uint8.
  int Add(std::string name, Tensor value);
  int AddText(std::string name, std::string_view text);

  const Part& At(int64_t place) const;                 // Throws FormatError if there is none.
  int Find(std::string_view name) const;               // -1 if there is none. A linear search.
  std::string_view Text(std::string_view name) const;  // Throws FormatError if there is none.
};

// A signature and what it computes. The graph has an input and an output for each tensor of the
// signature's, so several for a ragged one. It is null if the signature is refused.
struct Function {
  Signature signature;
  std::unique_ptr<Graph> graph;
  // The model knows its inputs by name alone, so their order in the signature is no user's.
  bool needs_input_names = false;
};

// What an importer produces.
struct Module {
  Source source;
  std::vector<Function> functions;  // The default one comes first.
  std::vector<Variable> variables;
  std::vector<int> weights;  // Places in source.parts, in the order of get_weights.

  // How many rows predict runs at a time when it cannot prove them independent. 0 is all.
  int64_t default_batch_size = 0;

  std::string format;  // For people: "Keras HDF5".
  std::string writer;  // For people: "Keras 2.15.0".
  std::vector<LayerSummary> layers;
  std::vector<std::string> labels;  // Names of classes, where the file has them.
};

// The spec of a dense input or output.
TensorSpec SpecOf(std::string name, Value value);

// How many tensors these inputs or outputs are passed as.
size_t TensorCount(const std::vector<TensorSpec>& specs);

// A single output by itself, or several in a list.
Nesting FlatNesting(size_t outputs);

}  // namespace vivace
