#pragma once

#include <functional>
#include <vector>

#include "import/tensorflow/context.h"

namespace vivace::tensorflow {

// The loops and branches of ops/control/control.h, over items. Only tensors are carried: a variable
// or a table must come out as it went in, and a result that is refused leaves the others standing.

Items LoopOver(Items initial, const std::function<Item(const Items&)>& condition,
               const std::function<Items(const Items&)>& body, Context& context);

// `index` picks a branch, or the last if it is out of range.
Items BranchOver(Value index, const std::vector<std::function<Items()>>& branches,
                 Context& context);

}  // namespace vivace::tensorflow
