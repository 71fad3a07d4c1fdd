#pragma once

#include <cstddef>
#include <cstdint>

namespace vivace {

// Copies `rows` rows of `size` bytes each, which do not overlap. Strides count bytes. Short rows,
// such as the channels of a pixel, take a few moves each rather than a call of memcpy.
void CopyRows(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
              int64_t rows, size_t size);

}  // namespace vivace
