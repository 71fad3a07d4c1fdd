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

struct DataType {
  std::string_view name;
  std::string_view dtype;  // What vivace calls it, whether or not it has it.
  int list_field = 0;      // None for a quantized type, which is never written.
};

// By their numbers in TensorFlow's enum.
constexpr DataType kDataTypes[] = {
    {"DT_INVALID", "no type"},
    {"DT_FLOAT", "float32", kFloats},
    {"DT_DOUBLE", "float64", kDoubles},
    {"DT_INT32", "int32", kInts},
    {"DT_UINT8", "uint8", kInts},
    {"DT_INT16", "int16", kInts},
    {"DT_INT8", "int8", kInts},
    {"DT_STRING", "string", kStrings},
    {"DT_COMPLEX64", "complex64", kComplexParts},
    {"DT_INT64", "int64", kInt64s},
    {"DT_BOOL", "bool", kBools},
    {"DT_QINT8", "int8"},
    {"DT_QUINT8", "uint8"},
    {"DT_QINT32", "int32"},
    {"DT_BFLOAT16", "bfloat16", kHalfBits},
    {"DT_QINT16", "int16"},
    {"DT_QUINT16", "uint16"},
    {"DT_UINT16", "uint16", kInts},
    {"DT_COMPLEX128", "complex128"},
    {"DT_HALF", "float16", kHalfBits},
    {"DT_RESOURCE", "resource"},
    {"DT_VARIANT", "variant"},
    {"DT_UINT32", "uint32", kUInt32s},
    {"DT_UINT64", "uint64", kUInt64s},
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
  const int field = ListFieldOf(dtype);
  switch (field) {
    case kFloats:
    case kComplexParts:
      return Reinterpreted(VectorOf(tensor.Floats(field)), dtype);
    case kDoubles:
      return VectorOf(tensor.Doubles(field));
    case kStrings:
      return VectorOf(tensor.Texts(field));
    case kHalfBits:
      return Reinterpreted(Converted(VectorOf(tensor.Ints(field)), DType::kUInt16), dtype);
    default:
      return Converted(VectorOf(tensor.Ints(field)), dtype);
  }
}

}  // namespace

DType DTypeOfProto(int64_t code) {
  constexpr int64_t kReference = 100;
  if (code > kReference) code -= kReference;
  if (code < 0 || code >= std::ssize(kDataTypes)) {
    Fail<UnsupportedError>("it has tensors of TensorFlow's type {}", code);
  }
  if (const std::optional<DType> dtype = DTypeNamed(kDataTypes[code].dtype)) return *dtype;
  Fail<UnsupportedError>("it has tensors of {}", kDataTypes[code].dtype);
}

int DataTypeOf(DType dtype) {
  const auto* found =
      std::ranges::find_if(kDataTypes, [name = NameOf(dtype)](const DataType& type) {
        return type.list_field != 0 && type.dtype == name;
      });
  return static_cast<int>(found - kDataTypes);
}

std::string_view DataTypeName(int64_t code) {
  return kDataTypes[code > 0 && code < std::ssize(kDataTypes) ? code : 0].name;
}

int ListFieldOf(DType dtype) { return kDataTypes[DataTypeOf(dtype)].list_field; }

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
