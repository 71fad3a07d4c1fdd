#include "base/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "base/limits.h"
#include "vivace/error.h"

namespace vivace {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kLargestPage = 64 << 10;  // Of the ordinary kind, on any system.

// Large blocks come straight from the kernel, so that freeing one returns it, and ask for huge
// pages: filling them faults 512 times less often, and random rows of a table miss the TLB less.
bool IsLarge(size_t size) { return !kExactMemory && size >= kHugePage; }

// A last huge page is worth taking if it would be nearly full.
size_t MappedSize(size_t size) {
  return RoundUp(size, size % kHugePage >= kHugePage / 4 * 3 ? kHugePage : kLargestPage);
}

std::byte* MapLarge(size_t size) {
  if (size > PTRDIFF_MAX) throw std::bad_alloc();
  size = MappedSize(size);
  void* room =
      mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) throw std::bad_alloc();
  // Only aligned memory gets huge pages.
  const size_t skipped = -reinterpret_cast<uintptr_t>(room) % kHugePage;
  std::byte* block = static_cast<std::byte*>(room) + skipped;
  if (skipped > 0) munmap(room, skipped);
  munmap(block + size, kHugePage - skipped);
  madvise(block, size, MADV_HUGEPAGE);
  return block;
}

// Maps a block's pages in one system call, which is cheaper than a fault for each. Only a hint.
void Prefault([[maybe_unused]] std::byte* block, [[maybe_unused]] size_t size) {
#ifdef MADV_POPULATE_WRITE
  constexpr size_t kPage = 4 << 10;
  if (size < 16 * kPage) return;
  const size_t skipped = -reinterpret_cast<uintptr_t>(block) % kPage;
  madvise(block + skipped, (size - skipped) / kPage * kPage, MADV_POPULATE_WRITE);
#endif
}

std::byte* Allocate(size_t size) {
  auto* block = IsLarge(size)
                    ? MapLarge(size)
                    : static_cast<std::byte*>(operator new (size, std::align_val_t{kAlignment}));
  if (size < 2 * kHugePage) Prefault(block, size);
  return block;
}

}  // namespace

void DiscardPages(const void* start, size_t size) {
  const size_t skipped = -reinterpret_cast<uintptr_t>(start) % kLargestPage;
  if (size < skipped + kLargestPage) return;
  madvise(static_cast<std::byte*>(const_cast<void*>(start)) + skipped,
          (size - skipped) / kLargestPage * kLargestPage, MADV_DONTNEED);
}

Buffer::Buffer(size_t size) : size_(size) {
  ChargeMemory(size);
  try {
    data_ = Allocate(size);
  } catch (const std::bad_alloc&) {
    RefundMemory(size);
    throw;
  }
}

Buffer::~Buffer() {
  if (data_ == nullptr) return;
  RefundMemory(size_);
  if (IsLarge(size_)) {
    munmap(data_, MappedSize(size_));
  } else {
    operator delete (data_, std::align_val_t{kAlignment});
  }
}

void Buffer::Grow(size_t size) {
  const size_t target = kExactMemory ? size : std::max(size, size_ + size_ / 2);
  *this = Buffer();  // Free first, so that both blocks are never held at once.
  try {
    *this = Buffer(target);
  } catch (const MemoryLimitError&) {
    if (target == size) throw;
    *this = Buffer(size);  // Headroom is no reason to fail.
  }
}

}  // namespace vivace
