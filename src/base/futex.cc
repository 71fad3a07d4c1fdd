#include "base/futex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace vivace {

void FutexWait(std::atomic<uint32_t>& word, uint32_t unchanged, uint32_t bit) {
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, unchanged, nullptr, nullptr, bit);
}

void FutexWaitFor(std::atomic<uint32_t>& word, uint32_t unchanged, std::chrono::nanoseconds time) {
  const timespec timeout = {time.count() / std::nano::den, time.count() % std::nano::den};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, unchanged, &timeout);
}

void FutexWake(std::atomic<uint32_t>& word, uint32_t bits) {
  syscall(SYS_futex, &word, FUTEX_WAKE_BITSET_PRIVATE, INT32_MAX, nullptr, nullptr, bits);
}

void FutexWakeOne(std::atomic<uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1); }

}  // namespace vivace
