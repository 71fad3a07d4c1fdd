#include "vivace/tensor.h"

#include <algorithm>
#include <vector>

#include "base/fail.h"
#include "base/memory.h"

namespace vivace {
namespace {

Tensor Allocate(DType dtype, const Shape& shape, size_t extra_bytes) {
  TensorView view(dtype, shape, nullptr);
  auto buffer = std::make_shared<Buffer>(view.byte_size() + extra_bytes);
  view.set_data(buffer->data());
  return {view, std::move(buffer)};
}

Tensor CopyStrings(const TensorView& view) {
  const auto strings = view.values<const std::string_view>();
  size_t total = 0;
  for (const std::string_view text : strings) total += text.size();
  Tensor copy = Allocate(DType::kString, view.shape(), total);
  char* next = reinterpret_cast<char*>(copy.bytes() + copy.byte_size());
  auto* element = copy.data<std::string_view>();
  for (const std::string_view text : strings) {
    *element++ = {next, text.size()};
    next = std::copy(text.begin(), text.end(), next);
  }
  return copy;
}

}  // namespace

void internal::ThrowWrongElementType(DType actual, DType asked) {
  Fail<InputError>("a tensor of {} was given where {} is needed", actual, asked);
}

Tensor Tensor::Uninitialized(DType dtype, const Shape& shape) { return Allocate(dtype, shape, 0); }

Tensor Tensor::Zeros(DType dtype, const Shape& shape) {
  Tensor tensor = Uninitialized(dtype, shape);
  std::fill_n(tensor.bytes(), tensor.byte_size(), std::byte{0});
  return tensor;
}

Tensor Tensor::CopyOf(const TensorView& view) {
  if (view.dtype() == DType::kString) return CopyStrings(view);
  Tensor copy = Uninitialized(view.dtype(), view.shape());
  CopyBytes(view.bytes(), view.byte_size(), copy.bytes());
  return copy;
}

Tensor Tensor::OfStrings(const Shape& shape, std::span<const std::string> values) {
  const std::vector<std::string_view> views(values.begin(), values.end());
  return Of<std::string_view>(shape, views);
}

Tensor Tensor::Reshaped(const Shape& shape) const {
  const TensorView view(dtype(), shape, bytes());
  if (view.size() != size()) Fail<InputError>("{} values do not fill shape {}", size(), shape);
  return {view, owner_};
}

}  // namespace vivace
