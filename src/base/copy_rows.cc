#include "base/copy_rows.h"

#include <cstring>

namespace vivace {

void CopyRows(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
              int64_t rows, size_t size) {
  // Two moves, which may overlap, cover any size from one to twice their own.
  const auto copy = [=]<size_t kMove>() {
    for (int64_t i = 0; i < rows; ++i) {
      const std::byte* source = from + i * from_stride;
      std::byte* target = to + i * to_stride;
      std::memcpy(target, source, kMove);
      std::memcpy(target + size - kMove, source + size - kMove, kMove);
    }
  };
  if (size > 128) {
    for (int64_t i = 0; i < rows; ++i)
      std::memcpy(to + i * to_stride, from + i * from_stride, size);
    return;
  }
  if (size > 64) return copy.operator()<64>();
  if (size > 32) return copy.operator()<32>();
  if (size >= 16) return copy.operator()<16>();
  if (size >= 8) return copy.operator()<8>();
  if (size >= 4) return copy.operator()<4>();
  if (size >= 2) return copy.operator()<2>();
  if (size == 1) copy.operator()<1>();
}

}  // namespace vivace
