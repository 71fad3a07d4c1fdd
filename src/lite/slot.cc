#include "lite/slot.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/fail.h"
#include "import/tflite/constant.h"

namespace vivace::lite {
namespace {

// The C API numbers the types as the file does, plus one, apart from these first few.
TfLiteType TypeOf(const tflite::TensorInfo& info) {
  constexpr TfLiteType kFirst[] = {kTfLiteFloat32,   kTfLiteFloat16, kTfLiteInt32, kTfLiteUInt8,
                                   kTfLiteInt64,     kTfLiteString,  kTfLiteBool,  kTfLiteInt16,
                                   kTfLiteComplex64, kTfLiteInt8};
  const auto number = static_cast<uint8_t>(info.type);
  if (number < std::size(kFirst)) return kFirst[number];
  return number < kTfLiteFloat8E5M2 ? static_cast<TfLiteType>(number + 1) : kTfLiteNoType;
}

template <typename T>
void Reallocate(T*& memory, size_t size) {
  void* moved = std::realloc(memory, size);
  if (moved == nullptr) throw std::bad_alloc();
  memory = static_cast<T*>(moved);
}

template <typename Array, typename Elements>
Array* NewArray(const Elements& elements) {
  Array* array = nullptr;
  Reallocate(array, sizeof(int) * (1 + elements.size()));
  array->size = static_cast<int>(elements.size());
  std::copy(elements.begin(), elements.end(), array->data);
  return array;
}

}  // namespace

Slot::Slot(const tflite::TensorInfo& info, bool is_input)
    : TfLiteTensor{.type = TypeOf(info),
                   .allocation_type = info.is_variable ? kTfLiteArenaRwPersistent : kTfLiteArenaRw,
                   .buffer_handle = kTfLiteNullBufferHandle,
                   .is_variable = info.is_variable},
      info_(info),
      name_(info.name) {
  name = name_.c_str();
  if (type == kTfLiteString) allocation_type = kTfLiteDynamic;
  SetShape(info.shape);
  dims_signature = NewArray<TfLiteIntArray>(info.signature);
  if (info.quantization) DescribeQuantization(*info.quantization);
  if (!info.data.empty() && !is_input && !is_variable) {
    allocation_type = kTfLiteMmapRo;
    data.raw_const = info.data.data();
    bytes = info.data.size();
  }
}

Slot::~Slot() {
  if (allocation_type == kTfLiteDynamic) std::free(data.raw);
  std::free(dims);
  std::free(const_cast<TfLiteIntArray*>(dims_signature));
  if (auto* affine = static_cast<TfLiteAffineQuantization*>(quantization.params)) {
    std::free(affine->scale);
    std::free(affine->zero_point);
    std::free(affine);
  }
}

void Slot::DescribeQuantization(const Quantization& given) {
  if (given.scales.size() == 1) params = {given.scales[0], static_cast<int>(given.zero_points[0])};
  TfLiteAffineQuantization* affine = nullptr;
  Reallocate(affine, sizeof(*affine));
  *affine = {NewArray<TfLiteFloatArray>(given.scales), NewArray<TfLiteIntArray>(given.zero_points),
             given.axis};
  quantization = {kTfLiteAffineQuantization, affine};
}

void Slot::SetShape(const Shape& shape) {
  if (dims != nullptr &&
      std::equal(shape.begin(), shape.end(), dims->data, dims->data + dims->size)) {
    return;
  }
  const int64_t count = ElementCount(shape);
  if (std::ranges::any_of(shape, [](int64_t size) { return size > INT32_MAX; })) {
    Fail<InputError>("tensor {} has shape {}, which is too large", Quote(name_), shape);
  }
  Reallocate(dims, sizeof(int) * (1 + shape.size()));
  dims->size = shape.size();
  std::copy(shape.begin(), shape.end(), dims->data);
  if (allocation_type == kTfLiteDynamic) std::free(data.raw);
  data.raw = nullptr;
  bytes = info_.dtype && type != kTfLiteString ? count * SizeOf(*info_.dtype) : 0;
}

void Slot::Allocate() {
  if (has_value() || type == kTfLiteString) return;
  if (allocation_type == kTfLiteCustom) {
    if (custom_.bytes < bytes) {
      Fail<InputError>("tensor {} needs {} bytes, but its custom allocation has {}", Quote(name_),
                       bytes, custom_.bytes);
    }
    data.data = custom_.data;
    return;
  }
  if (allocation_type == kTfLiteDynamic) allocation_type = kTfLiteArenaRw;  // After a caller's own.
  // Never empty, since null data means that there is no value.
  const auto size = static_cast<int64_t>(std::max<size_t>(bytes, 1));
  if (memory_.size() < size) memory_ = Tensor::Zeros(DType::kUInt8, {size});
  data.data = memory_.bytes();
}

void Slot::UseMemory(const TfLiteCustomAllocation& memory) {
  if (is_constant() || type == kTfLiteString || memory.data == nullptr ||
      reinterpret_cast<uintptr_t>(memory.data) % SizeOf(tflite::ElementType(info_)) != 0) {
    Fail<InputError>("tensor {} cannot take this custom allocation", Quote(name_));
  }
  allocation_type = kTfLiteCustom;
  custom_ = memory;
  data.raw = nullptr;
}

void Slot::Assign(const TensorView& value) {
  SetShape(value.shape());
  if (type == kTfLiteString) return AssignStrings(value);
  Allocate();
  if (bytes > 0) std::memmove(data.raw, value.bytes(), bytes);
}

void Slot::AssignStrings(const TensorView& value) {
  const std::string packed = tflite::PackStrings(value.values<const std::string_view>());
  Reallocate(data.raw, packed.size());
  bytes = packed.copy(data.raw, packed.size());
}

TensorView Slot::View() {
  const TensorView view(tflite::ElementType(info_), shape(), data.raw);
  if (!has_value() && view.size() > 0) Fail<InputError>("tensor {} has no value", Quote(name_));
  if (type != kTfLiteString) {
    if (bytes < view.byte_size()) Fail<InputError>("tensor {} has too few bytes", Quote(name_));
    return view;
  }
  strings_ = tflite::UnpackStrings({data.raw, bytes});
  if (std::ssize(strings_) != view.size()) {
    Fail<InputError>("tensor {} has shape {}, but holds {} strings", Quote(name_), view.shape(),
                     strings_.size());
  }
  return {view.shape(), strings_.data()};
}

}  // namespace vivace::lite
