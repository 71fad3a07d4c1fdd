#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "formats/json.h"
#include "graph/module.h"

namespace vivace {

// A GraphDef that was traced from a user's Keras code. keras/layers/traced.h describes `step`.
class TracedGraph {
 public:
  // Builds the layer with this number, for which the graph has a stand-in.
  using LayerCaller = std::function<Values(int64_t layer, const Values& inputs)>;

  TracedGraph(Source& source, const Json& step, LayerCaller call_layer);
  ~TracedGraph();

  // Adds its ops to the current Builder. Throws an UnsupportedError that lists all it lacks.
  Values Run(const Values& inputs);

  // Those that it writes, each named as its part is. When Run adds to them, its result is void.
  const std::vector<Variable>& variables() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace vivace
