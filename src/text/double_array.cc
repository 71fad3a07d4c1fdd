#include "text/double_array.h"

#include "base/fail.h"

namespace vivace {

DoubleArray::DoubleArray(std::vector<uint32_t> units) : units_(std::move(units)) {
  bool sound = IsNode(0);
  for (uint32_t node = 0; node < size(); ++node)
    sound = sound && (!IsNode(node) || (Base(node) | 0xff) < size());
  if (!sound) Fail<FormatError>("a tokenizer's trie is damaged");
}

void DoubleArray::CheckValuesBelow(size_t limit) const {
  for (uint32_t node = 0; node < size(); ++node) {
    if (IsNode(node) && ValueAt(node) != kNone && ValueAt(node) >= limit)
      Fail<FormatError>("a tokenizer's trie refers to an entry that it lacks");
  }
}

}  // namespace vivace
