#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "vivace/export.h"

namespace vivace {

inline constexpr int kMaxRank = 8;

namespace internal {
[[noreturn]] VIVACE_API void ThrowRankTooLarge();
}

// One T for each axis of a tensor, stored inline. Growing past kMaxRank throws UnsupportedError.
template <typename T>
class PerAxis {
 public:
  using value_type = T;

  PerAxis() = default;
  PerAxis(std::initializer_list<T> items) : PerAxis(items.begin(), items.end()) {}
  template <typename Iterator>
  PerAxis(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(static_cast<T>(*first));
  }
  static PerAxis Filled(int count, T item) {
    PerAxis result;
    for (int i = 0; i < count; ++i) result.push_back(item);
    return result;
  }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](int axis) { return items_[axis]; }
  const T& operator[](int axis) const { return items_[axis]; }
  T& back() { return items_[size_ - 1]; }
  const T& back() const { return items_[size_ - 1]; }
  T* begin() { return items_; }
  T* end() { return items_ + size_; }
  const T* begin() const { return items_; }
  const T* end() const { return items_ + size_; }

  // The axes from `first` up to, and not including, `last`.
  PerAxis Sub(int first, int last) const { return PerAxis(items_ + first, items_ + last); }
  PerAxis From(int first) const { return Sub(first, size_); }

  void push_back(T item) {
    if (size_ == kMaxRank) internal::ThrowRankTooLarge();
    items_[size_++] = item;
  }
  void pop_back() { --size_; }
  void clear() { size_ = 0; }
  void Append(const PerAxis& more) {
    for (const T& item : more) push_back(item);
  }
  void Insert(int axis, T item) {
    push_back(item);
    for (int i = size_ - 1; i > axis; --i) items_[i] = items_[i - 1];
    items_[axis] = item;
  }
  void Erase(int axis) {
    for (int i = axis + 1; i < size_; ++i) items_[i - 1] = items_[i];
    --size_;
  }

  friend bool operator==(const PerAxis& a, const PerAxis& b) {
    if (a.size_ != b.size_) return false;
    for (int i = 0; i < a.size_; ++i) {
      if (!(a.items_[i] == b.items_[i])) return false;
    }
    return true;
  }

 private:
  int size_ = 0;
  T items_[kMaxRank] = {};
};

// The sizes of a tensor's axes, outermost first.
using Shape = PerAxis<int64_t>;

// The product of the sizes. Throws InputError if one is negative, or if the product of those that
// are not zero is so large that a count of bytes could overflow.
VIVACE_API int64_t ElementCount(const Shape& shape);

// As Python prints a tuple: "(3, 40)", "(3,)", "()".
VIVACE_API std::string ToString(const Shape& shape);

}  // namespace vivace
