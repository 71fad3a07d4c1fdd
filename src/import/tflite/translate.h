#pragma once

#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "graph/module.h"
#include "import/tflite/file.h"

namespace vivace::tflite {

// One way to call a subgraph: which tensors are fed, and which are fetched.
struct Entry {
  struct Port {
    std::string name;
    int tensor;
    Shape shape;  // For an input: what it takes, with kAnySize for open sizes.
  };

  std::string name;
  int subgraph = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

// A file's entries as graphs.
struct Translation {
  struct Outcome {
    std::exception_ptr failure;  // If set, an Error, and the entry's function is refused.
    // For each tensor of the subgraph: its shape, if that is known before a call.
    std::vector<std::optional<Shape>> shapes;
  };

  Module module;  // With functions and variables alone.
  std::vector<Outcome> outcomes;
};
Translation Translate(const File& file, const std::vector<Entry>& entries);

}  // namespace vivace::tflite
