#include "import/tflite/constant.h"

#include <algorithm>

#include "base/byte_reader.h"
#include "base/convert.h"
#include "base/fail.h"
#include "import/tflite/model_generated.h"
#include "import/tflite/sparse.h"

namespace vivace::tflite {
namespace {

// The most elements of a tensor that are not in the file, so that a few bytes cannot ask for all
// the memory there is.
constexpr int64_t kMostUnstored = int64_t{1} << 27;

void CheckUnstored(const TensorInfo& tensor) {
  if (ElementCount(tensor.shape) - std::ssize(tensor.data) > kMostUnstored) {
    Fail<FormatError>("tensor {} has shape {}, but only {} bytes", Quote(tensor.name), tensor.shape,
                      tensor.data.size());
  }
}

int BitsOf(const TensorInfo& tensor) {
  if (tensor.type == schema::TensorType::INT4) return 4;
  if (tensor.type == schema::TensorType::INT2) return 2;
  return static_cast<int>(8 * SizeOf(ElementType(tensor)));
}

// Signed integers of 2 or 4 bits, the first in the lowest bits of a byte.
Tensor Unpack(std::string_view packed, int bits, const Shape& shape) {
  Tensor result = Tensor::Uninitialized(DType::kInt8, shape);
  int64_t bit = 0;
  for (int8_t& element : result.values<int8_t>()) {
    const auto topmost = static_cast<int8_t>(packed[bit / 8] << (8 - bits - bit % 8));
    element = static_cast<int8_t>(topmost >> (8 - bits));
    bit += bits;
  }
  return result;
}

Tensor ReadNumbers(const File& file, const TensorInfo& tensor, const Shape& shape) {
  const int bits = BitsOf(tensor);
  if (ElementCount(shape) > 8 * std::ssize(tensor.data) / bits) {
    Fail<FormatError>("tensor {} is {} of shape {}, but has {} bytes", Quote(tensor.name),
                      TypeName(tensor), shape, tensor.data.size());
  }
  if (bits < 8) return Unpack(tensor.data, bits, shape);
  if (tensor.data.empty()) return Tensor::Zeros(ElementType(tensor), shape);
  const auto offset = reinterpret_cast<const std::byte*>(tensor.data.data()) - file.bytes().bytes();
  const Blob blob = Blob::Share(file.bytes());
  if (tensor.dtype != DType::kBool) return blob.ReadTensor(offset, ElementType(tensor), shape);
  return Converted(blob.ReadTensor(offset, DType::kUInt8, shape), DType::kBool);
}

}  // namespace

DType ElementType(const TensorInfo& tensor) {
  if (!tensor.dtype) {
    Fail<UnsupportedError>("tensor {} is {}, which vivace does not compute with",
                           Quote(tensor.name), TypeName(tensor));
  }
  return *tensor.dtype;
}

Tensor ReadConstant(const File& file, const TensorInfo& tensor) {
  if (tensor.dtype == DType::kString) {
    const std::vector<std::string_view> strings = UnpackStrings(tensor.data);
    return Tensor::Of<std::string_view>(tensor.shape, strings);
  }
  if (!tensor.sparsity) return ReadNumbers(file, tensor, tensor.shape);
  CheckUnstored(tensor);
  const Tensor stored = ReadNumbers(file, tensor, {8 * std::ssize(tensor.data) / BitsOf(tensor)});
  return Densify(stored, *tensor.sparsity, tensor.shape);
}

Tensor InitialState(const TensorInfo& tensor) {
  CheckUnstored(tensor);
  Tensor state = Tensor::Zeros(ElementType(tensor), tensor.shape);
  if (state.dtype() == DType::kInt8 && tensor.quantization) {
    std::fill_n(state.data<int8_t>(), state.size(), tensor.quantization->zero_points[0]);
  }
  return state;
}

std::vector<std::string_view> UnpackStrings(std::string_view packed) {
  std::vector<std::string_view> strings;
  if (packed.empty()) return strings;
  ByteReader offsets(packed, "a tensor of strings");
  ByteReader bytes = offsets;
  const auto count = offsets.Read<uint32_t>();
  for (uint32_t i = 0; i <= count; ++i) {
    const auto offset = offsets.Read<uint32_t>();
    if (i == 0) {
      bytes.Seek(offset);
    } else {
      strings.push_back(bytes.Take(offset - bytes.position()));
    }
  }
  return strings;
}

std::string PackStrings(std::span<const std::string_view> strings) {
  std::string packed;
  const auto append = [&](size_t number) {
    if (number > INT32_MAX) Fail<InputError>("the strings of one tensor take more than 2 GB");
    packed.append(reinterpret_cast<const char*>(&number), sizeof(int32_t));
  };
  append(strings.size());
  size_t offset = sizeof(int32_t) * (strings.size() + 2);
  append(offset);
  for (const std::string_view text : strings) append(offset += text.size());
  for (const std::string_view text : strings) packed += text;
  return packed;
}

}  // namespace vivace::tflite
