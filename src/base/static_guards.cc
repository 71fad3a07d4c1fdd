// The Itanium C++ ABI's lock around the initialization of a function-local static, within a NoFork.
// The linker's --wrap sends every use of it here: see src/CMakeLists.txt.

#include "base/fork.h"

extern "C" {

int __real___cxa_guard_acquire(void* guard);
void __real___cxa_guard_release(void* guard);
void __real___cxa_guard_abort(void* guard);

int __wrap___cxa_guard_acquire(void* guard) {
  vivace::NoFork::Enter();
  const int must_initialize = __real___cxa_guard_acquire(guard);
  if (must_initialize == 0) vivace::NoFork::Leave();
  return must_initialize;
}

void __wrap___cxa_guard_release(void* guard) {
  __real___cxa_guard_release(guard);
  vivace::NoFork::Leave();
}

void __wrap___cxa_guard_abort(void* guard) {
  __real___cxa_guard_abort(guard);
  vivace::NoFork::Leave();
}
}
