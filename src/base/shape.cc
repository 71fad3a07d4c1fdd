#include "vivace/shape.h"

#include "base/fail.h"

namespace vivace {

void internal::ThrowRankTooLarge() {
  Fail<UnsupportedError>("a tensor has more than {} axes, the most that vivace takes", kMaxRank);
}

int64_t ElementCount(const Shape& shape) {
  // Far above any memory, and low enough that byte counts and their sums cannot overflow.
  constexpr int64_t kMostElements = int64_t{1} << 48;
  int64_t count = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    if (size < 0) Fail<InputError>("shape {} has a negative size", shape);
    if (size == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(count, size, &count) || count > kMostElements) {
      Fail<InputError>("a tensor of shape {} is too large", shape);
    }
  }
  return empty ? 0 : count;
}

std::string ToString(const Shape& shape) {
  std::string text = "(";
  for (int i = 0; i < shape.size(); ++i) text += (i > 0 ? ", " : "") + std::to_string(shape[i]);
  return text + (shape.size() == 1 ? ",)" : ")");
}

}  // namespace vivace
