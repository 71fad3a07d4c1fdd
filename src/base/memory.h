#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

namespace vivace {

// A cache line, which is also the widest vector.
inline constexpr size_t kAlignment = 64;

// For sanitizers, to which an overrun within an arena is invisible: every tensor, string and piece
// of scratch memory is an allocation of its own, of exactly its size.
#ifdef VIVACE_EXACT_MEMORY
inline constexpr bool kExactMemory = true;
#else
inline constexpr bool kExactMemory = false;
#endif

template <typename T>
constexpr T DivideRoundingUp(T value, T step) {
  return (value + step - 1) / step;
}
template <typename T>
constexpr T RoundUp(T value, T step) {
  return DivideRoundingUp(value, step) * step;
}

// memcpy, but the pointers may be null when there is nothing to copy.
inline void CopyBytes(const void* from, size_t size, void* to) {
  if (size > 0) std::memcpy(to, from, size);
}

// Uninitialised memory aligned to kAlignment. Throws MemoryLimitError or std::bad_alloc.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size);
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }
  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

  // Makes room for `size` bytes. Growing discards the contents, and leaves some headroom so that
  // slowly rising sizes do not allocate each time.
  std::byte* Reserve(size_t size) {
    if ((kExactMemory ? size != size_ : size > size_) || data_ == nullptr) Grow(size);
    return data_;
  }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

 private:
  void Grow(size_t size);

  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

// Gives the system back the whole pages of a range that will not be read again.
void DiscardPages(const void* start, size_t size);

}  // namespace vivace
