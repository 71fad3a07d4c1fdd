#pragma once

#include <optional>

#include "graph/graph.h"

namespace vivace {

// TensorFlow's tensor lists and tensor arrays. A list is a tensor with a row for each item, so its
// items have one shape, unless they are packed as in uneven_list.h. Read an item with Gather, and
// write one with SetRow (ops/control/control.h).

// A list of `count` (an integer scalar) items that are zeros. `item` is what is known of their
// shape, with kAnySize for the rest. Until that is all known, the list has no elements, and the
// first item written settles it. A While loop that fills such a list works the shape out at load.
Value ReserveList(Value count, DType dtype, const std::optional<Shape>& item);

// Cut, or extended with zeros, to `count` items.
Value ResizeList(Value list, Value count);
Value AppendToList(Value list, Value item);

// `x` with `block` written at `starts`, an integer vector, or as near there as it fits. This is how
// a program for XLA fills a list or a cache.
Value SetBlock(Value x, Value starts, Value block);

}  // namespace vivace
