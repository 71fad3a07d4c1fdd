#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace vivace {

// Each may return early, and does so at once unless `word` is `unchanged`.
void FutexWait(std::atomic<uint32_t>& word, uint32_t unchanged, uint32_t bit = ~0U);
void FutexWaitFor(std::atomic<uint32_t>& word, uint32_t unchanged, std::chrono::nanoseconds time);

// Wakes all threads that wait on one of these bits, or any one thread.
void FutexWake(std::atomic<uint32_t>& word, uint32_t bits = ~0U);
void FutexWakeOne(std::atomic<uint32_t>& word);

}  // namespace vivace
