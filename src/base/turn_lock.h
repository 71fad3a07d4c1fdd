#pragma once

#include <atomic>
#include <cstdint>

namespace vivace {

// A mutex for long work, such as a whole call. A Watch stops the wait for it, and a forked child
// takes it over from a thread that stayed behind.
class TurnLock {
 public:
  // Returns whether it was taken over, in which case what it guards may be half written. Throws
  // what Watch::Check throws, and Error if this thread already has it.
  bool Lock();
  bool TryLock();  // Takes nothing over.
  void Unlock() noexcept;

 private:
  std::atomic<uint64_t> owner_ = 0;  // A ThreadNumber.
  std::atomic<uint32_t> awaited_ = 0;
};

}  // namespace vivace
