#pragma once

#include <optional>
#include <span>
#include <vector>

#include "formats/python/bytecode.h"
#include "import/keras/object.h"
#include "import/keras/version.h"

namespace vivace::keras::lambda {

// Follows straight-line code with symbolic tensors, adding the ops that it would compute to the
// current graph, and gives what it returns. Nothing that the code names is imported or run.
// `variables` has an entry for each of the code's, absent if it has no value at the start.
// `globals` has those that the user gave, if any.
Object Trace(const cpython::Code& code, std::span<const cpython::Instruction> instructions,
             const std::vector<std::optional<Object>>& variables, const Json& globals,
             const Version& version);

}  // namespace vivace::keras::lambda
