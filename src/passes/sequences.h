#pragma once

#include "graph/graph.h"

namespace vivace {

// A tensor whose first two axes are the batch and the steps, in either order.
struct Steps {
  Value value;
  int step_axis = 0;
  bool reversed = false;  // Whether the steps are to be taken from last to first.
};

// The same steps, before the transposes and reversals that put them in the order of a loop.
Steps Unwind(Steps steps);

// The last output of a direction of a RecurrentOp: its final state, where that is the same.
Value LastOutput(const Node& recurrent, int direction);

}  // namespace vivace
