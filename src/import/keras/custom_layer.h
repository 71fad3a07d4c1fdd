#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "formats/json.h"
#include "graph/graph.h"

namespace vivace::keras {

// One call of a layer whose code is not in the file.
struct CustomCall {
  std::string name;
  std::string class_name;
  Json config;
  // By the names that the file gives them. An HDF5 file has them in the order of get_weights, as
  // "attention/W:0". A .keras file has the layer's own first, as "vars/0", then those of the layers
  // inside it by attribute, as "dense/vars/0".
  std::vector<std::pair<std::string, Value>> weights;
  Values inputs;  // The tensors among the arguments, in order, apart from masks.
  Values masks;   // One for each input: null if it has none.
};

struct CustomResult {
  Values outputs;
  Values masks;  // Of the first outputs. May be empty, or hold nulls.
};

// Builds a layer with the functions of ops/. It is also how a custom activation is given.
using CustomLayer = std::function<CustomResult(const CustomCall&)>;

}  // namespace vivace::keras

namespace vivace {

// By the name of a layer, of its class, or of an activation. These win over built-in layers.
class CustomLayers : public std::map<std::string, keras::CustomLayer, std::less<>> {
 public:
  using map::map;
};

}  // namespace vivace
