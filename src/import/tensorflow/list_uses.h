#pragma once

#include "import/tensorflow/graph_def.h"

namespace vivace::tensorflow {

// Whether the items of the list that a node makes may differ in shape, going by what becomes of it
// in this body: it is joined or read item by item, and never stacked, which needs one shape.
bool MayBeUneven(const Body& body, const NodeDef& maker);

}  // namespace vivace::tensorflow
