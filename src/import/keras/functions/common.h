#pragma once

// What the source file of a family of functions needs.

#include "import/keras/function_table.h"
#include "import/keras/layers/common.h"

namespace vivace::keras {

// The axes that an argument names. None stands for all.
inline Shape AxesOrAll(const Object& axes, Value x) {
  if (!axes.is_none()) return axes.AsAxes();
  Shape all;
  for (int axis = 0; axis < x.rank(); ++axis) all.push_back(axis);
  return all;
}

// `x` in the dtype that an argument names, unless that is None.
inline Value CastIfAsked(Value x, const Object& dtype) {
  return dtype.is_none() ? x : Cast(x, dtype.AsDType());
}

// Where an axis is None, NumPy's functions work on the flattened tensor.
inline Value FlatUnless(const Object& axis, Value x) {
  return axis.is_none() ? Reshape(x, {-1}) : x;
}

}  // namespace vivace::keras
