#include "runtime/stream_pool.h"

#include <algorithm>

#include "runtime/stream.h"

namespace vivace {
namespace {

size_t ThreadNumber() {
  static std::atomic<size_t> threads = 0;
  thread_local size_t number = 0;
  if (number == 0) number = ++threads;
  return number;
}

bool HasLastingState(const Module& module) {
  return std::any_of(module.variables.begin(), module.variables.end(),
                     [](const Variable& variable) { return !variable.transient; });
}

}  // namespace

StreamPool::StreamPool(const Engine& engine)
    : engine_(engine), takes_turns_(HasLastingState(engine.module())) {
  if (takes_turns_) only_stream_ = std::make_unique<Stream>(engine, Stream::kLent);
}

StreamPool::~StreamPool() {
  for (const Entry& entry : free_list_) delete entry.stream.load();
}

Stream* StreamPool::Take() {
  if (takes_turns_) {
    turn_.lock();
    return only_stream_.get();
  }
  // Other threads' entries come next, so that threads which come and go leave no streams behind.
  const size_t own = ThreadNumber();
  for (size_t i = 0; i < kEntries; ++i) {
    std::atomic<Stream*>& entry = free_list_[(own + i) % kEntries].stream;
    if (entry.load(std::memory_order_relaxed) == nullptr) continue;
    if (Stream* stream = entry.exchange(nullptr, std::memory_order_acquire)) return stream;
  }
  return new Stream(engine_, Stream::kLent);
}

void StreamPool::Return(Stream* stream) noexcept {
  if (takes_turns_) return turn_.unlock();
  const size_t own = ThreadNumber();
  for (size_t i = 0; i < kEntries; ++i) {
    Stream* empty = nullptr;
    if (free_list_[(own + i) % kEntries].stream.compare_exchange_strong(empty, stream)) return;
  }
  delete stream;
}

}  // namespace vivace
