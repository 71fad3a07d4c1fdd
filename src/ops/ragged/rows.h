#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "graph/frame.h"
#include "graph/graph.h"

namespace vivace {

// Rows of differing lengths. Row i is values[row_splits[i] : row_splits[i + 1]].
struct RaggedRows {
  Value values;      // A vector.
  Value row_splits;  // An int64 vector. As an operand it may also be int32.
};

// A matrix of the rows, each cut or filled up with zeros to `width`: by default the longest's.
Value PadRaggedRows(const RaggedRows& rows, std::optional<int64_t> width = std::nullopt);

// For shape rules: the length of the row splits of the values at input `first`, which follow them.
Dim RowSplitsLength(const Inference& shapes, int first);

// For reference loops: those row splits. Throws InputError unless they rise from 0 to the number of
// values.
std::span<const int64_t> CheckedRowSplits(const Frame& frame, int first);

}  // namespace vivace
