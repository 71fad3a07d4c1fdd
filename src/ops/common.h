#pragma once

// What the source file of an op needs, and helpers that several families share.

#include <string>

#include "base/convert.h"
#include "base/visit.h"
#include "graph/builder.h"
#include "graph/frame.h"
#include "graph/graph.h"

namespace vivace {

// The product of the sizes from axis `first` up to, and not including, axis `last`.
inline int64_t SizeBetween(const Shape& shape, int first, int last) {
  int64_t size = 1;
  for (int axis = first; axis < last; ++axis) size *= shape[axis];
  return size;
}

// A tensor seen as [outer, length, inner] around one axis.
struct AroundAxis {
  AroundAxis(const Shape& shape, int axis)
      : outer(SizeBetween(shape, 0, axis)),
        length(shape[axis]),
        inner(SizeBetween(shape, axis + 1, shape.size())) {}

  int64_t outer;
  int64_t length;
  int64_t inner;
};

// For KeepsRowsApart: whether an input has the batch on axis 0, as the node's outputs do; whether
// no input but the first has; and whether `axis` of the first input is some other axis.
bool CarriesBatch(const Node& node, size_t input);
bool OnlyFirstCarriesBatch(const Node& node);
bool WorksWithinRows(const Node& node, int64_t axis);
// For KeepsRowsApart of an op that broadcasts: whether each input with the batch has it aligned.
bool BroadcastsWithinRows(const Node& node);

// `x` in the nearest of the types that arithmetic is done in: float32, float64, int32 and int64.
// Throws UnsupportedError for uint64, complex numbers and strings. Null stays null.
Value Widened(Value x);
// The same, and throws InputError unless it is a float.
Value WidenedFloat(Value x);
// `x` as int32 or int64. Throws InputError unless it is an integer.
Value AsIndex(Value x);

}  // namespace vivace
