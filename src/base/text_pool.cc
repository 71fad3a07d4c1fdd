#include "base/text_pool.h"

#include <algorithm>

namespace vivace {

void TextPool::AddBlock(size_t size) {
  constexpr size_t kFirstBlock = 4096;
  const size_t usual = blocks_.empty() ? kFirstBlock : 2 * blocks_.back().size();
  blocks_.emplace_back(kExactMemory ? size : std::max(size, usual));
  used_ = 0;
}

void TextPool::MergeBlocks() {
  size_t total = 0;
  for (const Buffer& block : blocks_) total += block.size();
  blocks_.clear();
  if (!kExactMemory) blocks_.emplace_back(total);
}

}  // namespace vivace
