#pragma once

#include <cstdint>

// A forked child has only the thread that forked, and whatever the others held stays held. So every
// lock of the library is either taken within a NoFork, or is a TurnLock, which a child takes over.

namespace vivace {

// While one lives, another thread's fork waits. They nest. The code within must be brief, and may
// not wait for the program that forks: no Watch::Check, and no GIL.
//
// The initialization of every function-local static is within one, as the compiler's lock for it is
// wrapped at link time.
class NoFork {
 public:
  NoFork() { Enter(); }
  NoFork(const NoFork&) = delete;
  NoFork& operator=(const NoFork&) = delete;
  ~NoFork() { Leave(); }

  static void Enter() noexcept;
  static void Leave() noexcept;
};

// Threads are numbered from 1, and no number is used twice.
uint64_t ThreadNumber();

// Whether that thread stayed behind in a process from which this one was forked.
bool LostInFork(uint64_t thread);

// Random bits that last as long as the process. A forked child has its own.
uint64_t ProcessEntropy();

}  // namespace vivace
