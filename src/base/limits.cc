#include "base/limits.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>

#include "base/cgroup.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/memory_quota.h"
#include "base/reclaim.h"
#include "vivace/limits.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

struct Description {
  int64_t Limits::*field;
  std::string_view name;
  const char* variable;
  int64_t usual;  // 0 if it depends on the machine.
};

constexpr std::array<Description, 5> kLimits = {{
    {&Limits::max_memory, "max_memory", "VIVACE_MAX_MEMORY", 0},
    {&Limits::max_unpacked, "max_unpacked", "VIVACE_MAX_UNPACKED", int64_t{8} << 30},
    {&Limits::max_iterations, "max_iterations", "VIVACE_MAX_ITERATIONS", 10'000'000},
    {&Limits::max_nesting, "max_nesting", "VIVACE_MAX_NESTING", 200},
    {&Limits::max_nodes, "max_nodes", "VIVACE_MAX_NODES", 1'000'000},
}};

// 0 until a limit is set or first needed.
std::array<std::atomic<int64_t>, kLimits.size()> values;
std::atomic<uint64_t> memory_held = 0;
std::atomic<void (*)()> reclaimer = nullptr;

// Counting the results of small calls would have threads contend for the account.
constexpr size_t kSmallestCounted = 4 << 10;

// A whole number, which K, M, G or T multiplies by a power of 1024.
int64_t ParseSetting(std::string_view variable, std::string_view text) {
  const size_t unit = std::string_view("KMGT").find(text.back());
  const int shift = unit == std::string_view::npos ? 0 : 10 * static_cast<int>(unit + 1);
  const char* end = text.data() + text.size() - (shift > 0 ? 1 : 0);
  int64_t number = 0;
  if (std::from_chars(text.data(), end, number).ptr != end || number < 1 ||
      number > INT64_MAX >> shift) {
    Fail<InputError>("{} is {}, but must be a positive whole number, as 500 or 2G", variable,
                     Quote(text));
  }
  return number << shift;
}

int64_t StartingValue(const Description& limit) {
  if (const auto text = EnvironmentVariable(limit.variable))
    return ParseSetting(limit.variable, *text);
  return limit.usual > 0 ? limit.usual : UsableMemory(Cgroups::OfThisProcess()) / 10 * 9;
}

bool FitsInMemory(uint64_t total) {
  // The default takes several files to work out, which a small model should not have to wait for.
  constexpr uint64_t kSurelyThere = 32 << 20;
  static const bool in_environment = EnvironmentVariable(kLimits[0].variable).has_value();
  if (total <= kSurelyThere && !in_environment && values[0].load() == 0) return true;
  return total <= static_cast<uint64_t>(ValueOf(Limit::kMemory));
}

// Frees what is only kept for later, unless `size` bytes could not fit even so.
void MakeRoomFor(uint64_t size) {
  void (*reclaim)() = reclaimer;
  if (reclaim != nullptr && FitsInMemory(size)) reclaim();
}

bool TryCharge(uint64_t size) {
  uint64_t held = memory_held.load();
  do {
    if (size > INT64_MAX || !FitsInMemory(held + size)) return false;
  } while (!memory_held.compare_exchange_weak(held, held + size));
  return true;
}

[[noreturn]] void ThrowNoRoom(double size) {
  ThrowPastLimit(Limit::kMemory, fmt::format("{:.0f} bytes of memory are asked for, with {} in use",
                                             size, memory_held.load()));
}

// Whether over half of this thread's stack is used. What is built by recursion is later walked by
// recursion too, so the other half is kept for that.
bool StackIsShort() {
  thread_local void* lowest = nullptr;
  thread_local size_t size = 0;
  if (pthread_attr_t attributes;
      size == 0 && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  return here - reinterpret_cast<uintptr_t>(lowest) < size / 2;
}

}  // namespace

int64_t ValueOf(Limit limit) {
  std::atomic<int64_t>& value = values[static_cast<size_t>(limit)];
  if (int64_t unset = 0; value.load(std::memory_order_relaxed) == unset) {
    value.compare_exchange_strong(unset, StartingValue(kLimits[static_cast<size_t>(limit)]));
  }
  return value.load(std::memory_order_relaxed);
}

Limits GetLimits() {
  Limits limits{};
  for (size_t i = 0; i < kLimits.size(); ++i)
    limits.*kLimits[i].field = ValueOf(static_cast<Limit>(i));
  return limits;
}

void SetLimits(const Limits& limits) {
  for (const Description& limit : kLimits) {
    if (limits.*limit.field < 1)
      Fail<InputError>("{} is {}, but must be positive", limit.name, limits.*limit.field);
  }
  for (size_t i = 0; i < kLimits.size(); ++i) values[i] = limits.*kLimits[i].field;
}

void ThrowPastLimit(Limit limit, std::string_view what) {
  const Description& described = kLimits[static_cast<size_t>(limit)];
  const std::string message = fmt::format(
      "{}, which is past the limit {}={}. If that is meant, raise it with set_limits or the "
      "environment variable {}.",
      what, described.name, ValueOf(limit), described.variable);
  if (limit == Limit::kMemory) throw MemoryLimitError(message);
  throw LimitError(message);
}

void CheckUnpackedSize(uint64_t size) {
  if (size > static_cast<uint64_t>(ValueOf(Limit::kUnpacked)))
    ThrowPastLimit(Limit::kUnpacked, fmt::format("it unpacks to {} bytes", size));
  CheckRoomFor(size, 1);
}

void CheckNesting(int64_t depth, std::string_view what) {
  // Finding the main thread's stack means reading a file, which a usual model is spared.
  constexpr int64_t kShallow = 16;
  if (depth > ValueOf(Limit::kNesting))
    ThrowPastLimit(Limit::kNesting, fmt::format("{} nest {} deep", what, depth));
  if (depth > kShallow && StackIsShort()) {
    Fail<LimitError>("{} nest {} deep, which needs a thread with a larger stack", what, depth);
  }
}

void CheckNodeCount(int64_t count) {
  Watch::Check();
  if (count > ValueOf(Limit::kNodes))
    ThrowPastLimit(Limit::kNodes, fmt::format("the model unfolds to {} layers or ops", count));
}

void SetReclaimer(void (*reclaim)()) { reclaimer = reclaim; }

void ChargeMemory(size_t size) {
  if (size < kSmallestCounted || TryCharge(size)) return;
  MakeRoomFor(size);
  if (!TryCharge(size)) ThrowNoRoom(static_cast<double>(size));
}

void RefundMemory(size_t size) noexcept {
  if (size >= kSmallestCounted) memory_held -= size;
}

void CheckRoomFor(uint64_t count, size_t item_size) {
  int64_t size = 0;
  if (!__builtin_mul_overflow(count, item_size, &size)) {
    if (FitsInMemory(memory_held.load() + size)) return;
    MakeRoomFor(size);
    if (FitsInMemory(memory_held.load() + size)) return;
  }
  ThrowNoRoom(static_cast<double>(count) * static_cast<double>(item_size));
}

}  // namespace vivace
