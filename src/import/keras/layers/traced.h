#pragma once

#include "import/keras/layer.h"
#include "import/keras/layers/cell.h"

// What the Python package makes of a user's own code: a layer of class "Traced", which is a model,
// a wrapped layer or a cell. Serialized models hold its config, so that keeps its meaning.
//
//   steps    Calls, in order. The tensors that each gives are numbered on from the layer's inputs.
//            Each has "args", perhaps "kwargs", and one of:
//              "function"  a name in the table of functions;
//              "layer"     a place in "layers";
//              "expect"    a number that its argument was taken to be;
//              "graph"     the part that holds a GraphDef. "feeds" and "fetches" name its tensors.
//                          Each of "captures" has a "node", a "part" and a "kind": constant,
//                          weight, variable or seed, with a "dtype"; or table, with "values". A
//                          PyFuncStateless whose token is "vivace:2" calls layer 2.
//   layers   Built-in ones. "weights", beside a layer's config, lists their parts.
//   result   A nest of tensors. By default, all that the last step gives.
//
// A tensor is {"@": KIND, "n": NUMBER}, perhaps with a "mask" or a list of "splits". The kind is
// "value", or "mask" for the mask that a layer gave it; or "weight" or "constant" for a part.
//
// A model also has "inputs", which are InputLayers, "output_names", a "summary", and the flags
// "by_name" and "fixed_batch". A cell has "state_sizes" and an "output_size".
namespace vivace::keras {

inline bool IsTraced(const Layer& layer) {
  return layer.class_name() == "Traced" && !layer.accepts_any_weights();
}

extern const CellKind kTracedCell;

// MatchWeights for a traced model.
void MatchTracedWeights(Layer& layer);

std::vector<LayerSummary> SummaryOfTraced(const Layer& model);

}  // namespace vivace::keras
