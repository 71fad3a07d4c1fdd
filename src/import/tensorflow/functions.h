#pragma once

#include "graph/module.h"
#include "import/tensorflow/context.h"
#include "import/tensorflow/signatures.h"

namespace vivace::tensorflow {

// Gives the module a function for each signature, and the variables that they write. Throws
// UnsupportedError or FormatError if none of them can run.
void BuildFunctions(const std::vector<SignatureDef>& defs, const Body& graph, Context& context,
                    Module& module);

}  // namespace vivace::tensorflow
