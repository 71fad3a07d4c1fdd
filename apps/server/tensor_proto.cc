#include "server/tensor_proto.h"

#include <algorithm>

#include "base/convert.h"
#include "base/memory.h"
#include "server/status.h"

namespace vivace::server {
namespace {

// The fields of TensorProto.
enum { kDType = 1, kShape = 2, kContent = 4 };

std::string PackedVarints(const TensorView& tensor) {
  const bool half = IsFloat(tensor.dtype());  // Those are listed as their bits.
  std::string bytes;
  for (const int64_t value :
       ToInts({half ? DType::kUInt16 : tensor.dtype(), tensor.shape(), tensor.bytes()})) {
    protozero::add_varint_to_buffer(&bytes, static_cast<uint64_t>(value));
  }
  return bytes;
}

Tensor Filled(const ListedTensor& listed, int64_t max_bytes) {
  const Tensor& values = listed.values;
  const size_t width = SizeOf(values.dtype());
  size_t bytes_each = width;
  if (values.dtype() == DType::kString && values.size() > 0) {
    bytes_each += values.values<std::string_view>().back().size();
  }
  if (ElementCount(listed.shape) > max_bytes / static_cast<int64_t>(bytes_each)) {
    Refuse(Code::kResourceExhausted, "a tensor of shape {} is over the limit of {} bytes",
           listed.shape, max_bytes);
  }
  const Tensor tensor = Tensor::Zeros(values.dtype(), listed.shape);
  if (values.size() == 0) return tensor;
  CopyBytes(values.bytes(), values.byte_size(), tensor.bytes());
  for (size_t at = values.byte_size(); at < tensor.byte_size(); at += width) {
    CopyBytes(tensor.bytes() + at - width, width, tensor.bytes() + at);
  }
  return values.dtype() == DType::kString ? Tensor::CopyOf(tensor) : tensor;
}

}  // namespace

Message ShapeProtoOf(const std::optional<Shape>& shape) {
  enum { kDim = 2, kUnknownRank = 3, kSize = 1 };
  if (!shape) return Message().Int(kUnknownRank, 1);
  Message message;
  for (const int64_t size : *shape) message.Add(kDim, Message().Int(kSize, size));
  return message;
}

Message TensorProtoOf(const TensorView& tensor, bool as_content) {
  const DType dtype = tensor.dtype();
  const int field = ListFieldOf(dtype);
  Message message;
  message.Int(kDType, DataTypeOf(dtype)).Add(kShape, ShapeProtoOf(tensor.shape()));
  const std::string_view raw(reinterpret_cast<const char*>(tensor.bytes()), tensor.byte_size());
  if (dtype == DType::kString) {
    for (const std::string_view text : tensor.values<std::string_view>()) message.Text(field, text);
  } else if (as_content) {
    message.Text(kContent, raw);
  } else if (dtype == DType::kFloat32 || dtype == DType::kFloat64 || dtype == DType::kComplex64) {
    message.Text(field, raw);
  } else {
    message.Text(field, PackedVarints(tensor));
  }
  return message;
}

Tensor TensorOfProto(Proto tensor, int64_t max_bytes) {
  const ListedTensor listed = ReadTensorProto(tensor);
  if (listed.values.dtype() == DType::kBool) {
    const std::span bytes(listed.values.bytes(), listed.values.byte_size());
    if (std::ranges::any_of(bytes, [](std::byte b) { return b > std::byte{1}; })) {
      Fail<FormatError>("a bool is neither 0 nor 1");
    }
  }
  if (listed.values.size() == ElementCount(listed.shape)) {
    return listed.values.Reshaped(listed.shape);
  }
  return Filled(listed, max_bytes);
}

}  // namespace vivace::server
