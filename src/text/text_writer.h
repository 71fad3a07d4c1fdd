#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "base/text_pool.h"

namespace vivace {

// Writes strings of sizes not known ahead into a pool, one after another.
class TextWriter {
 public:
  explicit TextWriter(TextPool& pool) : pool_(pool) {}

  // Where to write up to `size` more bytes of the current string. Advance says how many were.
  char* Reserve(size_t size) {
    if (size > static_cast<size_t>(limit_ - next_)) Grow(size);
    return next_;
  }
  void Advance(size_t size) { next_ += size; }

  void Append(std::string_view text) {
    CopyBytes(text.data(), text.size(), Reserve(text.size()));
    Advance(text.size());
  }
  void Append(char byte) {
    *Reserve(1) = byte;
    Advance(1);
  }

  // Ends the current string, which lives as long as the pool's contents, and starts another.
  std::string_view Finish() { return {std::exchange(start_, next_), next_}; }

 private:
  void Grow(size_t more) {
    const size_t written = next_ - start_;
    const size_t size = std::max<size_t>(2 * written + more, 256);
    char* room = pool_.Allocate(size);
    CopyBytes(start_, written, room);
    start_ = room;
    next_ = room + written;
    limit_ = room + size;
  }

  TextPool& pool_;
  char* start_ = nullptr;
  char* next_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace vivace
