#pragma once

#include <vector>

#include "ops/ragged/rows.h"

namespace vivace {

struct Trimmed {
  Value mask;        // Whether each value is kept.
  Value row_splits;  // int64, of those that are.
};

// Cuts the ends off rows so that row i of all the segments together has at most `most` values. They
// are dealt out to the segments in turn.
std::vector<Trimmed> TrimRoundRobin(const std::vector<RaggedRows>& segments, Value most);

}  // namespace vivace
