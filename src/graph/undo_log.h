#pragma once

#include <cstddef>
#include <vector>

namespace vivace {

// What some bytes were before they were written over. Once warm, it allocates nothing.
class UndoLog {
 public:
  // The memory must last until the next Undo or Clear.
  void Save(std::byte* data, size_t size);
  void Undo();
  void Clear();

 private:
  struct Entry {
    std::byte* data;
    size_t size;
    size_t offset;  // In `saved_`.
  };
  std::vector<Entry> entries_;
  std::vector<std::byte> saved_;
};

}  // namespace vivace
