#include "ops/array/strided_slice.h"

namespace vivace {

std::vector<Index> DecodeStridedSlice(const SliceMasks& masks, std::span<const int64_t> steps,
                                      FunctionRef<Size(int)> begin, FunctionRef<Size(int)> end) {
  std::vector<Index> indices(steps.size());
  for (int i = 0; i < std::ssize(steps); ++i) {
    const auto in = [&](int64_t mask) { return i < 32 && (mask >> i & 1) != 0; };
    Index& index = indices[i];
    if (in(masks.ellipsis) || in(masks.new_axis)) {
      index.kind = in(masks.ellipsis) ? Index::kEllipsis : Index::kNewAxis;
    } else if (in(masks.shrink_axis)) {
      index = {Index::kPosition, begin(i)};
    } else {
      if (!in(masks.begin)) index.begin = begin(i);
      if (!in(masks.end)) index.end = end(i);
      index.step = steps[i];
    }
  }
  return indices;
}

}  // namespace vivace
