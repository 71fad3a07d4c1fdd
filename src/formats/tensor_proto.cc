#include "formats/tensor_proto.h"

#include <algorithm>

#include "base/blob.h"
#include "base/convert.h"
#include "base/fail.h"

namespace vivace {
namespace {

// The fields of TensorProto.
enum {
  kDType = 1,
  kShape = 2,
  kContent = 4,
  kFloats = 5,
  kDoubles = 6,
  kInts = 7,
  kStrings = 8,
  kComplexParts = 9,
  kInt64s = 10,
  kBools = 11,
  kHalfBits = 13,
  kUInt32s = 16,
  kUInt64s = 17,
};

template <typename T>
Tensor VectorOf(const std::vector<T>& values) {
  return Tensor::Of<T>({std::ssize(values)}, values);
}

Tensor Reinterpreted(const Tensor& vector, DType dtype) {
  const Shape shape = {static_cast<int64_t>(vector.byte_size() / SizeOf(dtype))};
  return {TensorView(dtype, shape, vector.bytes()), vector.owner()};
}

Tensor ListedValues(Proto tensor, DType dtype) {
  const auto integers = [&](int field, DType to) {
    return Converted(VectorOf(tensor.Ints(field)), to);
  };
  switch (dtype) {
    case DType::kFloat32:
      return VectorOf(tensor.Floats(kFloats));
    case DType::kFloat64:
      return VectorOf(tensor.Doubles(kDoubles));
    case DType::kString:
      return VectorOf(tensor.Texts(kStrings));
    case DType::kComplex64:
      return Reinterpreted(VectorOf(tensor.Floats(kComplexParts)), dtype);
    case DType::kFloat16:
    case DType::kBFloat16:
      return Reinterpreted(integers(kHalfBits, DType::kUInt16), dtype);
    case DType::kInt64:
      return integers(kInt64s, dtype);
    case DType::kBool:
      return integers(kBools, dtype);
    case DType::kUInt32:
      return integers(kUInt32s, dtype);
    case DType::kUInt64:
      return integers(kUInt64s, dtype);
    default:
      return integers(kInts, dtype);
  }
}

}  // namespace

DType DTypeOfProto(int64_t code) {
  constexpr std::string_view kNames[] = {
      "no type",   "float32", "float64",    "int32",   "uint8",    "int16",   "int8",     "string",
      "complex64", "int64",   "bool",       "int8",    "uint8",    "int32",   "bfloat16", "int16",
      "uint16",    "uint16",  "complex128", "float16", "resource", "variant", "uint32",   "uint64"};
  constexpr int64_t kReference = 100;
  if (code > kReference) code -= kReference;
  if (code < 0 || code >= std::ssize(kNames)) {
    Fail<UnsupportedError>("it has tensors of TensorFlow's type {}", code);
  }
  if (const std::optional<DType> dtype = DTypeNamed(kNames[code])) return *dtype;
  Fail<UnsupportedError>("it has tensors of {}", kNames[code]);
}

std::optional<Shape> ShapeOfProto(Proto shape) {
  enum { kDim = 2, kUnknownRank = 3, kSize = 1 };
  if (shape.Int(kUnknownRank) != 0) return std::nullopt;
  Shape sizes;
  shape.ForEachText([&](int field, std::string_view dim) {
    if (field == kDim) sizes.push_back(std::max<int64_t>(Proto(dim).Int(kSize), -1));
  });
  return sizes;
}

ListedTensor ReadTensorProto(Proto tensor) {
  const DType dtype = DTypeOfProto(tensor.Int(kDType));
  const Shape shape = ShapeOfProto(tensor.Message(kShape)).value_or(Shape());
  const int64_t count = ElementCount(shape);
  const std::string_view content = tensor.Text(kContent);
  if (!content.empty()) {
    if (dtype == DType::kString || content.size() != count * SizeOf(dtype)) {
      Fail<FormatError>("a tensor of {} and shape {} has {} bytes", dtype, shape, content.size());
    }
    return {shape, Blob::Borrow(content).ReadTensor(0, dtype, {count})};
  }
  const Tensor values = ListedValues(tensor, dtype);
  if (values.size() > count) {
    Fail<FormatError>("a tensor of shape {} has {} values", shape, values.size());
  }
  return {shape, values};
}

}  // namespace vivace
