#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/memory.h"

namespace vivace {

// Holds the bytes of the strings that a call makes. Clearing keeps the memory for the next call.
class TextPool {
 public:
  // Room for `size` bytes, which stays put until Clear.
  char* Allocate(size_t size) {
    if (blocks_.empty() || size > blocks_.back().size() - used_) AddBlock(size);
    used_ += size;
    return blocks_.back().as<char>() + used_ - size;
  }

  std::string_view Copy(std::string_view text) {
    char* copy = Allocate(text.size());
    CopyBytes(text.data(), text.size(), copy);
    return {copy, text.size()};
  }

  void Clear() {
    used_ = 0;
    if (blocks_.size() > 1) MergeBlocks();
  }

 private:
  void AddBlock(size_t size);
  void MergeBlocks();

  std::vector<Buffer> blocks_;
  size_t used_ = 0;  // Of the last block.
};

}  // namespace vivace
