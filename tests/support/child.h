#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <functional>

namespace vivace {

// Forks, and returns whether `check` is true in the child. One that hangs or throws is not.
inline bool HoldsInChild(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    try {
      _exit(check() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace vivace
