#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "import/keras/layer.h"

namespace vivace::keras {

// How the layers of a functional model are wired together, in the spelling of any generation.
class Network {
 public:
  // `model` must be built, and outlive this. Throws FormatError for a cycle or a dangling name.
  explicit Network(const Layer& model);

  // The layers that the outputs depend on. Losses and metrics may have added others.
  std::vector<Layer*> UsedLayers() const;

  // The names of the layers that give the model's inputs and outputs, nested as those are.
  Object InputNames() const { return Names("input_layers"); }
  Object OutputNames() const { return Names("output_layers"); }
  Layer& LayerNamed(const std::string& name) const;

  // Calls the layers in Keras's order. `inputs` are flat.
  Object Run(const Object::Items& inputs) const;

 private:
  // One call of a layer: the layer's name, and which of its calls it is.
  using NodeId = std::pair<std::string, int64_t>;
  struct Reference {
    NodeId node;
    int64_t output;
  };
  using Lookup = FunctionRef<Object(const Reference&)>;
  struct Step {
    Layer* layer;
    NodeId id;
    Json arguments;
    std::vector<NodeId> needs;
    int depth = -1;  // The longest way from here to an output, if there is one.
  };

  Object Names(std::string_view key) const;
  Object Ends(std::string_view key, Lookup lookup) const;
  Arguments ArgumentsOf(const Step& step, Lookup lookup) const;
  void Renumber();
  void Schedule();
  NodeId Resolved(NodeId id, bool is_model_output) const;

  const Layer& model_;
  std::map<std::string, Layer*> layers_;
  std::vector<Step> steps_;
  std::map<std::string, int64_t> first_numbers_;  // What references call the first call of a layer.
};

}  // namespace vivace::keras
