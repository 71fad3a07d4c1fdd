#include "runtime/stream_pool.h"

#include <algorithm>

#include "base/fork.h"
#include "runtime/idle_streams.h"
#include "runtime/stream.h"

namespace vivace {
namespace {

bool HasLastingState(const Module& module) {
  return std::any_of(module.variables.begin(), module.variables.end(),
                     [](const Variable& variable) { return !variable.transient; });
}

}  // namespace

void StreamPool::Entry::Describe(Idle idle) noexcept {
  last_needed.store(idle.last_needed, std::memory_order_relaxed);
  borrower.store(idle.borrower, std::memory_order_release);
}

StreamPool::Idle StreamPool::Entry::description() const noexcept { return {borrower, last_needed}; }

StreamPool::StreamPool(const Engine& engine)
    : engine_(engine), takes_turns_(HasLastingState(engine.module())) {
  auto only = takes_turns_ ? std::make_unique<Stream>(engine, Stream::kLent) : nullptr;
  idle_streams::Register(*this);
  free_list_[0].stream = only.release();
}

StreamPool::~StreamPool() {
  idle_streams::Unregister(*this);
  for (const Entry& entry : free_list_) delete entry.stream.load();
}

Stream* StreamPool::Take() {
  if (takes_turns_) return TakeTurn();
  // Other threads' entries come next, so that threads which come and go leave no streams behind.
  const size_t own = ThreadNumber();
  for (size_t i = 0; i < kEntries; ++i) {
    std::atomic<Stream*>& entry = free_list_[(own + i) % kEntries].stream;
    if (entry.load(std::memory_order_relaxed) == nullptr) continue;
    if (Stream* stream = entry.exchange(nullptr, std::memory_order_acquire)) return stream;
  }
  auto* stream = new Stream(engine_, Stream::kLent);
  stream->high_water().set_outlier(outlier_);
  return stream;
}

Stream* StreamPool::TakeTurn() try {
  std::atomic<Stream*>& only = free_list_[0].stream;
  if (turn_.Lock()) abandoned_ = true;
  if (!abandoned_) return only;
  try {
    only = only.load()->Salvage().release();
  } catch (...) {
    turn_.Unlock();
    throw;
  }
  abandoned_ = false;
  return only;
} catch (const Error&) {
  RethrowWithContext(engine_.name());
}

void StreamPool::Return(Stream* stream) noexcept {
  HighWater& high_water = stream->high_water();
  if (high_water.holds_much() && (high_water.TakeOutlier() || high_water.has_surplus()))
    stream->ReleaseMemory();
  const bool holds_much = high_water.holds_much();
  Shelve(stream, {holds_much ? ThreadNumber() : 0, high_water.last_needed()});
  idle_streams::AfterLoan(holds_much);
}

void StreamPool::Shelve(Stream* stream, Idle idle) noexcept {
  if (takes_turns_) {
    free_list_[0].Describe(idle);
    return turn_.Unlock();
  }
  const size_t own = ThreadNumber();
  for (size_t i = 0; i < kEntries; ++i) {
    Entry& entry = free_list_[(own + i) % kEntries];
    Stream* empty = nullptr;
    if (entry.stream.compare_exchange_strong(empty, stream)) return entry.Describe(idle);
  }
  delete stream;
}

void StreamPool::Release(FunctionRef<bool(Idle)> chosen) noexcept {
  for (Entry& entry : free_list_) {
    if (entry.stream == nullptr || !chosen(entry.description())) continue;
    if (!takes_turns_) {
      const std::unique_ptr<Stream> stream(entry.stream.exchange(nullptr));
      if (stream) outlier_ = stream->high_water().outlier();
    } else if (turn_.TryLock()) {
      if (!abandoned_) entry.stream.load()->ReleaseMemory();
      Shelve(entry.stream, {});
    }
  }
}

}  // namespace vivace
