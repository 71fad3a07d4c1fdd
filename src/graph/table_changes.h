#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "vivace/tensor.h"

namespace vivace {

// How one stream's calls have changed a lookup table from what it was at load. A change costs no
// more for a large table than for a small one, and lasts only if Commit follows it.
class TableChanges {
 public:
  // By a key's bytes. Nothing stands for a key that the table had at load, and has lost.
  using Rows = std::unordered_map<std::string, std::optional<Tensor>>;

  const Rows& rows() const { return rows_; }
  void Set(const std::string& key, std::optional<Tensor> row) {
    Forget(key);
    rows_.emplace(key, std::move(row));
  }
  // Makes the key again what it was at load.
  void Forget(const std::string& key) { undo_.emplace_back(key, rows_.extract(key)); }

  void Commit() { undo_.clear(); }
  void Rollback() {
    for (; !undo_.empty(); undo_.pop_back()) {
      rows_.erase(undo_.back().first);
      rows_.insert(std::move(undo_.back().second));
    }
  }

 private:
  Rows rows_;
  std::vector<std::pair<std::string, Rows::node_type>> undo_;
};

}  // namespace vivace
