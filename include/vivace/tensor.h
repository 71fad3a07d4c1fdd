#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "vivace/dtype.h"
#include "vivace/export.h"
#include "vivace/shape.h"

namespace vivace {

namespace internal {
[[noreturn]] VIVACE_API void ThrowWrongElementType(DType actual, DType asked);
}

// A dense row-major tensor in memory that someone else owns. The data is aligned for its dtype.
class TensorView {
 public:
  TensorView() = default;
  TensorView(DType dtype, const Shape& shape, const void* data)
      : data_(const_cast<void*>(data)), size_(ElementCount(shape)), dtype_(dtype), shape_(shape) {}
  template <typename T>
  TensorView(const Shape& shape, const T* data) : TensorView(kDTypeOf<T>, shape, data) {}

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.size(); }
  int64_t dim(int axis) const { return shape_[axis < 0 ? axis + rank() : axis]; }
  int64_t size() const { return size_; }  // In elements.
  size_t byte_size() const { return static_cast<size_t>(size_) * SizeOf(dtype_); }

  std::byte* bytes() const { return static_cast<std::byte*>(data_); }
  void set_data(const void* data) { data_ = const_cast<void*>(data); }

  // The elements. Both throw InputError unless T is the tensor's element type.
  template <typename T>
  T* data() const {
    constexpr DType kAsked = kDTypeOf<std::remove_const_t<T>>;
    if (dtype_ != kAsked) internal::ThrowWrongElementType(dtype_, kAsked);
    return static_cast<T*>(data_);
  }
  template <typename T>
  std::span<T> values() const {
    return {data<T>(), static_cast<size_t>(size_)};
  }

 private:
  void* data_ = nullptr;
  int64_t size_ = 0;
  DType dtype_ = DType::kFloat32;
  Shape shape_ = {0};
};

// A tensor that keeps its memory alive. Copies share that memory. The elements of a string tensor
// are views into one buffer of bytes, which the tensor also holds.
class VIVACE_API Tensor : public TensorView {
 public:
  Tensor() = default;
  // Shares the memory behind `view`, which `owner` keeps alive.
  Tensor(const TensorView& view, std::shared_ptr<const void> owner)
      : TensorView(view), owner_(std::move(owner)) {}

  static Tensor Uninitialized(DType dtype, const Shape& shape);
  static Tensor Zeros(DType dtype, const Shape& shape);  // For strings, empty ones.
  static Tensor CopyOf(const TensorView& view);          // Copies the bytes of strings too.

  // These copy `values`, and throw InputError unless they fill `shape` exactly.
  template <typename T>
  static Tensor Of(const Shape& shape, std::span<const T> values) {
    return CopyOf({{static_cast<int64_t>(values.size())}, values.data()}).Reshaped(shape);
  }
  template <typename T>
  static Tensor Of(const Shape& shape, std::initializer_list<T> values) {
    return Of(shape, std::span<const T>(values.begin(), values.size()));
  }
  static Tensor OfStrings(const Shape& shape, std::span<const std::string> values);
  template <typename T>
  static Tensor Scalar(T value) {
    return Of<T>({}, {value});
  }

  // The same memory under another shape with as many elements.
  Tensor Reshaped(const Shape& shape) const;

  const std::shared_ptr<const void>& owner() const { return owner_; }

 private:
  std::shared_ptr<const void> owner_;
};

}  // namespace vivace
