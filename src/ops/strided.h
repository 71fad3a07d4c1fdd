#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/function_ref.h"
#include "vivace/tensor.h"

namespace vivace {

// How many elements apart neighbours are along each axis.
using Strides = PerAxis<int64_t>;

Strides DenseStrides(const Shape& shape);
// The strides that read a dense tensor of `shape` as if it were broadcast to `rank` axes.
Strides BroadcastStrides(const Shape& shape, int rank);

// `count` elements in a line: for each operand, where the first is and how far apart they are.
struct Run {
  static constexpr int kMostOperands = 4;
  int64_t count = 1;
  std::array<int64_t, kMostOperands> start = {};
  std::array<int64_t, kMostOperands> step = {};
};

// Covers `shape` in row-major order with runs that are as long as the strides allow.
void ForEachRun(const Shape& shape, std::initializer_list<Strides> operands,
                FunctionRef<void(const Run&)> visit);

// Copies the elements of a block of `shape` from one layout to another.
void CopyStrided(DType dtype, const Shape& shape, const std::byte* from,
                 const Strides& from_strides, std::byte* to, const Strides& to_strides);

// Steps `index` to the next position in `shape`, in row-major order. False after the last.
inline bool NextIndex(Shape& index, const Shape& shape) {
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

}  // namespace vivace
