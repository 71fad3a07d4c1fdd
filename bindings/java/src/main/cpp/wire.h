#pragma once

// The native side of Wire.java, which gives the layout.

#include <cstdint>
#include <cstring>

#include "vivace/vivace.h"

namespace vivace::java {

inline int64_t CountOf(const vivace_tensor& tensor) {
  int64_t count = 1;
  for (int axis = 0; axis < tensor.rank; ++axis) count *= tensor.shape[axis];
  return count;
}

inline size_t WordsFor(size_t bytes) { return (bytes + 7) / 8; }

// Describes the tensor at `word`, and steps past it.
inline vivace_tensor ReadTensor(const int64_t*& word) {
  vivace_tensor tensor = VIVACE_INIT(vivace_tensor);
  tensor.dtype = static_cast<int32_t>(*word++);
  tensor.rank = static_cast<int32_t>(*word++);
  for (int axis = 0; axis < tensor.rank; ++axis) tensor.shape[axis] = *word++;
  tensor.byte_size = *word++;
  if (tensor.dtype == VIVACE_STRING) {
    tensor.offsets = word;
    word += CountOf(tensor) + 1;
  }
  tensor.data = word;
  word += WordsFor(tensor.byte_size);
  return tensor;
}

// Writes as much as fits, and counts the rest.
class Writer {
 public:
  Writer(void* start, int64_t capacity)
      : words_(static_cast<int64_t*>(start)), capacity_(capacity / 8) {}

  bool fits() const { return used_ <= capacity_; }
  int64_t byte_size() const { return static_cast<int64_t>(8 * used_); }
  // Whether any header differs from the one that it was written over.
  bool changed_layout() const { return changed_ || !fits(); }

  void Header(int64_t value) {
    if (++used_ > capacity_) return;
    changed_ |= words_[used_ - 1] != value;
    words_[used_ - 1] = value;
  }

  void Tensor(const vivace_tensor& tensor) {
    Header(tensor.dtype);
    Header(tensor.rank);
    for (int axis = 0; axis < tensor.rank; ++axis) Header(tensor.shape[axis]);
    Header(static_cast<int64_t>(tensor.byte_size));
    if (tensor.dtype == VIVACE_STRING) Bytes(tensor.offsets, 8 * (CountOf(tensor) + 1));
    Bytes(tensor.data, tensor.byte_size);
  }

 private:
  void Bytes(const void* data, size_t size) {
    used_ += WordsFor(size);
    if (fits() && size > 0) std::memcpy(words_ + used_ - WordsFor(size), data, size);
  }

  int64_t* words_;
  size_t capacity_;
  size_t used_ = 0;
  bool changed_ = false;
};

}  // namespace vivace::java
