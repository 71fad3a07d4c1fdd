#pragma once

#include <optional>

#include "graph/graph.h"

namespace vivace {

// A list whose items differ in shape is a vector of strings, each of which holds an item of
// numbers. An empty string is an item that was never written.

// An item for each row of `x`. Or, with `lengths`, for each run of that many rows.
Value PackItems(Value x, Value lengths = {});

// The items, stacked on a new first axis, or joined along their own; and the int64 length of each.
// `item` is what is known of their shape. Items that do not fit together are an InputError.
Value StackItems(Value list, DType dtype, const std::optional<Shape>& item);
Values JoinItems(Value list, DType dtype, const std::optional<Shape>& item);

}  // namespace vivace
