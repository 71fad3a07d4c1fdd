#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "base/function_ref.h"
#include "base/memory.h"
#include "base/turn_lock.h"
#include "runtime/high_water.h"

namespace vivace {

class Engine;
class Stream;

// Lends streams to a model's own calls. Each thread has an entry of its own in a free list, so
// lending takes no lock and shares no cache line. A model with state has a single stream instead,
// and callers take turns. idle_streams.h says when a stream that is not lent loses its memory.
class StreamPool {
 public:
  explicit StreamPool(const Engine& engine);
  ~StreamPool();

  bool takes_turns() const { return takes_turns_; }

  // A Watch stops the wait for a turn.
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

  // Of a stream that is not lent. It is a hint, as the stream may be lent at any moment.
  struct Idle {
    uint64_t borrower = 0;  // The last one's ThreadNumber if it holds much memory, and else 0.
    HighWater::Time last_needed{};
  };
  // Frees the memory of the idle streams that `chosen` is true of. State is kept.
  void Release(FunctionRef<bool(Idle)> chosen) noexcept;

 private:
  static constexpr size_t kEntries = 128;
  struct alignas(kAlignment) Entry {
    void Describe(Idle idle) noexcept;
    Idle description() const noexcept;

    std::atomic<Stream*> stream = nullptr;  // Owned.
    std::atomic<uint64_t> borrower = 0;
    std::atomic<HighWater::Time> last_needed{};
  };

  Stream* Take();
  Stream* TakeTurn();
  void Return(Stream* stream) noexcept;
  void Shelve(Stream* stream, Idle idle) noexcept;

  const Engine& engine_;
  bool takes_turns_;
  std::atomic<size_t> outlier_ = 0;  // Of the last stream that was released.
  TurnLock turn_;
  bool abandoned_ = false;                 // Whether a fork caught the only stream in mid-call.
  std::array<Entry, kEntries> free_list_;  // The only stream stays in the first, also while lent.
};

}  // namespace vivace
