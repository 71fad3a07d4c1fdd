// The helpers of programs that write the fields of a tensor themselves, as for strings.

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "import/tflite/constant.h"
#include "lite/c/handles.h"
#include "tensorflow/lite/c/c_api_opaque.h"

namespace {

size_t ArrayBytes(int size) { return sizeof(int) * (1 + static_cast<size_t>(size)); }

template <typename Array>
Array* NewArray(int size) {
  auto* array = size >= 0 ? static_cast<Array*>(std::malloc(ArrayBytes(size))) : nullptr;
  if (array != nullptr) array->size = size;
  return array;
}

template <typename Array>
Array* CopyOf(const Array* array) {
  Array* copy = array != nullptr ? NewArray<Array>(array->size) : nullptr;
  if (copy != nullptr) std::copy_n(array->data, array->size, copy->data);
  return copy;
}

bool OwnsData(const TfLiteTensor& tensor) {
  return tensor.allocation_type == kTfLiteDynamic || tensor.allocation_type == kTfLitePersistentRo;
}

// Word `index` of a tensor of strings, or -1 if it has none there.
int32_t WordAt(const TfLiteTensor* tensor, int64_t index) {
  int32_t word = -1;
  if (tensor != nullptr && tensor->type == kTfLiteString && tensor->data.raw != nullptr &&
      static_cast<size_t>(index) < tensor->bytes / sizeof(word)) {
    std::memcpy(&word, tensor->data.raw + index * sizeof(word), sizeof(word));
  }
  return word;
}

}  // namespace

size_t TfLiteIntArrayGetSizeInBytes(int size) { return ArrayBytes(size); }
TfLiteIntArray* TfLiteIntArrayCreate(int size) { return NewArray<TfLiteIntArray>(size); }
TfLiteIntArray* TfLiteIntArrayCopy(const TfLiteIntArray* array) { return CopyOf(array); }
void TfLiteIntArrayFree(TfLiteIntArray* array) { std::free(array); }

int TfLiteIntArrayEqualsArray(const TfLiteIntArray* a, int size, const int elements[]) {
  if (a == nullptr) return size == 0 ? 1 : 0;
  return a->size == size && std::equal(a->data, a->data + size, elements) ? 1 : 0;
}

int TfLiteIntArrayEqual(const TfLiteIntArray* a, const TfLiteIntArray* b) {
  if (a == nullptr || b == nullptr) return a == b ? 1 : 0;
  return TfLiteIntArrayEqualsArray(a, b->size, b->data);
}

int TfLiteFloatArrayGetSizeInBytes(int size) { return static_cast<int>(ArrayBytes(size)); }
TfLiteFloatArray* TfLiteFloatArrayCreate(int size) { return NewArray<TfLiteFloatArray>(size); }
TfLiteFloatArray* TfLiteFloatArrayCopy(const TfLiteFloatArray* array) { return CopyOf(array); }
void TfLiteFloatArrayFree(TfLiteFloatArray* array) { std::free(array); }

const char* TfLiteTypeGetName(TfLiteType type) {
  constexpr const char* kNames[] = {"NOTYPE",  "FLOAT32", "INT32",         "UINT8",      "INT64",
                                    "STRING",  "BOOL",    "INT16",         "COMPLEX64",  "INT8",
                                    "FLOAT16", "FLOAT64", "COMPLEX128",    "UINT64",     "RESOURCE",
                                    "VARIANT", "UINT32",  "UINT16",        "INT4",       "BFLOAT16",
                                    "INT2",    "UINT4",   "FLOAT8_E4M3FN", "FLOAT8_E5M2"};
  return static_cast<size_t>(type) < std::size(kNames) ? kNames[type] : "Unknown type";
}

const TfLiteIntArray* TfLiteTensorGetDimsSignature(const TfLiteTensor* tensor) {
  if (tensor == nullptr) return nullptr;
  const TfLiteIntArray* signature = tensor->dims_signature;
  return signature != nullptr && signature->size > 0 ? signature : tensor->dims;
}

TfLiteStatus TfLiteTensorRealloc(size_t size, TfLiteTensor* tensor) {
  if (tensor == nullptr) return kTfLiteError;
  if (!OwnsData(*tensor)) return kTfLiteOk;
  if (tensor->data.raw == nullptr || size > tensor->bytes) {
    void* moved = std::realloc(tensor->data.raw, std::max<size_t>(size, 1));
    if (moved == nullptr) return kTfLiteError;
    tensor->data.data = moved;
  }
  tensor->bytes = size;
  return kTfLiteOk;
}

TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t size, TfLiteTensor* tensor, bool) {
  return TfLiteTensorRealloc(size, tensor);
}

TfLiteStatus TfLiteTensorCopy(const TfLiteTensor* from, TfLiteTensor* to) {
  if (from == nullptr || to == nullptr || from == to) return kTfLiteOk;
  if (TfLiteTensorCopyFromBuffer(to, from->data.raw, from->bytes) != kTfLiteOk) return kTfLiteError;
  to->type = from->type;
  std::free(std::exchange(to->dims, CopyOf(from->dims)));
  return kTfLiteOk;
}

void TfLiteQuantizationFree(TfLiteQuantization* quantization) {
  if (quantization == nullptr) return;
  if (quantization->type == kTfLiteAffineQuantization && quantization->params != nullptr) {
    auto* affine = static_cast<TfLiteAffineQuantization*>(quantization->params);
    std::free(affine->scale);
    std::free(affine->zero_point);
    std::free(affine);
  }
  *quantization = {};
}

void TfLiteTensorDataFree(TfLiteTensor* tensor) {
  if (tensor == nullptr) return;
  if (OwnsData(*tensor)) std::free(tensor->data.raw);
  tensor->data.raw = nullptr;
}

void TfLiteTensorFree(TfLiteTensor* tensor) {
  if (tensor == nullptr) return;
  TfLiteTensorDataFree(tensor);
  std::free(std::exchange(tensor->dims, nullptr));
  std::free(const_cast<TfLiteIntArray*>(std::exchange(tensor->dims_signature, nullptr)));
  TfLiteQuantizationFree(&tensor->quantization);
}

void TfLiteTensorReset(TfLiteType type, const char* name, TfLiteIntArray* dims,
                       TfLiteQuantizationParams quantization, char* buffer, size_t size,
                       TfLiteAllocationType allocation_type, const void* allocation,
                       bool is_variable, TfLiteTensor* tensor) {
  if (tensor == nullptr) return;
  TfLiteTensorFree(tensor);
  tensor->type = type;
  tensor->name = name;
  tensor->dims = dims;
  tensor->params = quantization;
  tensor->data.raw = buffer;
  tensor->bytes = size;
  tensor->allocation_type = allocation_type;
  tensor->allocation = allocation;
  tensor->is_variable = is_variable;
}

int TfLiteOpaqueTensorGetStringCount(const TfLiteOpaqueTensor* tensor) {
  return std::max(WordAt(reinterpret_cast<const TfLiteTensor*>(tensor), 0), 0);
}

TfLiteStatus TfLiteOpaqueTensorGetString(const TfLiteOpaqueTensor* opaque, int index,
                                         const char** text, int* length) {
  const auto* tensor = reinterpret_cast<const TfLiteTensor*>(opaque);
  if (text == nullptr || length == nullptr || index < 0 || index >= WordAt(tensor, 0))
    return kTfLiteError;
  const int32_t begin = WordAt(tensor, int64_t{index} + 1);
  const int32_t end = WordAt(tensor, int64_t{index} + 2);
  if (begin < 0 || end < begin || static_cast<size_t>(end) > tensor->bytes) return kTfLiteError;
  *text = tensor->data.raw + begin;
  *length = end - begin;
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueTensorWriteStrings(TfLiteOpaqueTensor* opaque, const char* const* texts,
                                            int count, const int* lengths) {
  auto* tensor = reinterpret_cast<TfLiteTensor*>(opaque);
  if (tensor == nullptr || tensor->type != kTfLiteString || !OwnsData(*tensor) || count < 0 ||
      (count > 0 && (texts == nullptr || lengths == nullptr))) {
    return kTfLiteError;
  }
  return vivace::lite::Reporter().Guard([&] {
    std::vector<std::string_view> strings;
    for (int i = 0; i < count; ++i) {
      if (lengths[i] < 0) throw vivace::InputError("a string has a negative length");
      strings.emplace_back(texts[i], lengths[i]);
    }
    const std::string packed = vivace::tflite::PackStrings(strings);
    if (TfLiteTensorRealloc(packed.size(), tensor) != kTfLiteOk) throw std::bad_alloc();
    packed.copy(tensor->data.raw, packed.size());
    auto* dims = NewArray<TfLiteIntArray>(1);
    if (dims == nullptr) throw std::bad_alloc();
    dims->data[0] = count;
    std::free(std::exchange(tensor->dims, dims));
  });
}

TfLiteStatus TfLiteOpaqueTensorWriteString(TfLiteOpaqueTensor* tensor, const char* text,
                                           int length) {
  return TfLiteOpaqueTensorWriteStrings(tensor, &text, 1, &length);
}
