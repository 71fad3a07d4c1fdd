#include "graph/undo_log.h"

#include <algorithm>

namespace vivace {

void UndoLog::Save(std::byte* data, size_t size) {
  const size_t offset = saved_.size();
  saved_.insert(saved_.end(), data, data + size);
  entries_.push_back({data, size, offset});
}

void UndoLog::Undo() {
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    std::copy_n(saved_.data() + entry->offset, entry->size, entry->data);
  }
  Clear();
}

void UndoLog::Clear() {
  entries_.clear();
  saved_.clear();
}

}  // namespace vivace
