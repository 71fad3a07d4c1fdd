#pragma once

#include "graph/module.h"

namespace vivace {

// Makes a model stateless if no output or check depends on any of its variables. Keras 3's exports
// advance the seeds of dropouts that they never use, and calls to a model with state take turns.
void DropUnseenState(Module& module);

// Whether a loop or a branch reads or writes any variable.
bool HidesState(const Node& node);

}  // namespace vivace
