#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "ops/array/slice.h"

namespace vivace {

// How TensorFlow and TensorFlow Lite encode a subscript: each mask has a bit for each entry.
struct SliceMasks {
  int64_t begin = 0;  // The entry's range has no begin.
  int64_t end = 0;
  int64_t ellipsis = 0;
  int64_t new_axis = 0;
  int64_t shrink_axis = 0;  // The entry is a position.
};

// The subscript, with an entry for each step. `begin` and `end` are asked only for those that
// count.
std::vector<Index> DecodeStridedSlice(const SliceMasks& masks, std::span<const int64_t> steps,
                                      FunctionRef<Size(int)> begin, FunctionRef<Size(int)> end);

}  // namespace vivace
