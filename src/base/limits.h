#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace vivace {

// The fields of Limits, in vivace/limits.h.
enum class Limit { kMemory, kUnpacked, kIterations, kNesting, kNodes };

int64_t ValueOf(Limit limit);

// Throws a LimitError that starts with `what`, names the limit, and says how to raise it.
[[noreturn]] void ThrowPastLimit(Limit limit, std::string_view what);

// Throws LimitError if `size` bytes are too many for something compressed to unpack to.
void CheckUnpackedSize(uint64_t size);
// For code that recurses over a file: throws LimitError if `depth` is too deep, or if this thread's
// stack is running short. `what` is a plural, such as "JSON values".
void CheckNesting(int64_t depth, std::string_view what);
// For each layer or op imported: throws LimitError if there are too many, and checks any Watch.
void CheckNodeCount(int64_t count);

// The account of memory held. Buffer keeps it; small blocks go uncounted. Throws MemoryLimitError.
void ChargeMemory(size_t size);
void RefundMemory(size_t size) noexcept;
// Before sizing a standard container by a number from a file or a call: throws MemoryLimitError
// unless there is room for `count` items.
void CheckRoomFor(uint64_t count, size_t item_size);

}  // namespace vivace
