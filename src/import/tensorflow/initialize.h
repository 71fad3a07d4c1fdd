#pragma once

#include "import/tensorflow/context.h"

namespace vivace::tensorflow {

// Imports a SavedModel's restore op and then its init op, which is how variables and tables learn
// of their contents. What cannot be imported refuses only the resources that it would have set.
void Initialize(Proto meta_graph, const Body& graph, Context& context);

// A frozen graph has no init op, but may have kept the nodes that fill its tables.
void InitializeTables(const Body& graph, Context& context);

}  // namespace vivace::tensorflow
