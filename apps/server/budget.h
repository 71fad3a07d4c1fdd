#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "server/status.h"

namespace vivace::server {

// Bounds the memory that large requests hold together. Thread-safe.
class Budget {
 public:
  // Small things are free, so that large requests cannot shut out the usual ones. The limits on
  // connections and on the queue bound those.
  static constexpr size_t kFreeBytes = 64 << 10;

  // What one body, or one request's tensors, takes of a budget, which must outlive it.
  class Share {
   public:
    // Makes the share `bytes` in all. If there is no room, it is given up and the result is false.
    [[nodiscard]] bool Resize(Budget& budget, size_t bytes);

   private:
    struct GiveBack {
      size_t bytes;
      void operator()(Budget* budget) const { budget->held_ -= bytes; }
    };
    std::unique_ptr<Budget, GiveBack> budget_;
  };

  explicit Budget(size_t bytes) : limit_(bytes) {}

  static Status Spent();  // What to tell a client that finds no room.

 private:
  const size_t limit_;
  std::atomic<size_t> held_ = 0;
};

}  // namespace vivace::server
