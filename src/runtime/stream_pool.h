#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "base/memory.h"

namespace vivace {

class Engine;
class Stream;

// Lends streams to a model's own calls. Each thread has an entry of its own in a free list, so
// lending takes no lock and shares no cache line. A model with state has a single stream instead,
// and callers take turns.
class StreamPool {
 public:
  explicit StreamPool(const Engine& engine);
  ~StreamPool();

  bool takes_turns() const { return takes_turns_; }

  class Loan {
   public:
    explicit Loan(StreamPool& pool) : pool_(pool), stream_(pool.Take()) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { pool_.Return(stream_); }

    Stream& operator*() const { return *stream_; }
    Stream* operator->() const { return stream_; }

   private:
    StreamPool& pool_;
    Stream* stream_;
  };

 private:
  static constexpr size_t kEntries = 128;
  struct alignas(kAlignment) Entry {
    std::atomic<Stream*> stream = nullptr;  // Owned.
  };

  Stream* Take();
  void Return(Stream* stream) noexcept;

  const Engine& engine_;
  bool takes_turns_;
  std::mutex turn_;
  std::unique_ptr<Stream> only_stream_;
  std::array<Entry, kEntries> free_list_;
};

}  // namespace vivace
