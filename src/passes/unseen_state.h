#pragma once

#include "graph/module.h"

namespace vivace {

// Makes a model stateless if no output or check depends on any of its variables. Keras 3's exports
// advance the seeds of dropouts that they never use, and calls to a model with state take turns.
void DropUnseenState(Module& module);

}  // namespace vivace
