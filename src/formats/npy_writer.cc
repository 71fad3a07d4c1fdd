#include <libdeflate.h>

#include <algorithm>
#include <limits>

#include "base/convert.h"
#include "base/fail.h"
#include "formats/npy.h"
#include "formats/npy_types.h"

namespace vivace {
namespace {

template <typename T>
std::string Field(uint64_t number) {
  if (number >= std::numeric_limits<T>::max()) {
    Fail<UnsupportedError>("the arrays are too large for a .npz file. Write each to a .npy file.");
  }
  const auto narrow = static_cast<T>(number);
  return {reinterpret_cast<const char*>(&narrow), sizeof(T)};
}

std::string Header(std::string_view type, const Shape& shape) {
  std::string text =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': {}, }}", type, shape);
  constexpr size_t kPrefix = 10;
  text.append(63 - (kPrefix + text.size()) % 64, ' ') += '\n';
  return std::string(kNpyMagic) + Field<uint16_t>(1) + Field<uint16_t>(text.size()) + text;
}

// The fields that a zip member's own header and its directory entry share.
std::string MemberFields(const std::string& name, uint32_t crc, uint64_t size) {
  constexpr int kVersion = 20;
  constexpr int kUtf8Names = 0x800;
  constexpr int kFirstDate = 0x21;  // 1 January 1980.
  return Field<uint16_t>(kVersion) + Field<uint16_t>(kUtf8Names) + Field<uint32_t>(0) +
         Field<uint16_t>(kFirstDate) + Field<uint64_t>(crc).substr(0, 4) + Field<uint32_t>(size) +
         Field<uint32_t>(size) + Field<uint16_t>(name.size()) + Field<uint16_t>(0);
}

}  // namespace

void NpyWriter::Append(const TensorView& given) {
  const Tensor tensor = Converted(
      {given, nullptr}, given.dtype() == DType::kBFloat16 ? DType::kFloat32 : given.dtype());
  if (!std::exchange(started_, true)) {
    dtype_ = tensor.dtype();
    shape_ = tensor.shape();
  } else {
    const auto rows = [](const Shape& shape) { return shape.empty() ? Shape{1} : shape; };
    const Shape more = rows(tensor.shape());
    shape_ = rows(shape_);
    if (more.From(1) != shape_.From(1)) {
      Fail<InputError>("rows of shapes {} and {} do not make one array. Write JSON instead.",
                       shape_.From(1), more.From(1));
    }
    shape_[0] += more[0];
  }
  if (dtype_ == DType::kString) {
    for (const std::string_view text : tensor.values<std::string_view>())
      strings_.emplace_back(text);
  } else {
    numbers_.Append({reinterpret_cast<const char*>(tensor.bytes()), tensor.byte_size()});
  }
}

void NpyWriter::WriteTo(ByteSink sink) const {
  if (dtype_ != DType::kString) {
    sink(Header(std::ranges::find(kNpyTypes, dtype_, &NpyType::dtype)->code, shape_));
    return numbers_.CopyTo(sink);
  }
  size_t width = 1;
  for (const std::string& text : strings_) width = std::max(width, text.size());
  sink(Header(fmt::format("S{}", width), shape_));
  for (const std::string& text : strings_) sink(text + std::string(width - text.size(), '\0'));
}

void WriteNpz(const std::vector<std::pair<std::string, NpyWriter>>& arrays, ByteSink sink) {
  std::string directory;
  uint64_t offset = 0;
  for (const auto& [key, array] : arrays) {
    uint32_t crc = 0;
    uint64_t size = 0;
    array.WriteTo([&](std::string_view bytes) {
      crc = libdeflate_crc32(crc, bytes.data(), bytes.size());
      size += bytes.size();
    });
    const std::string name = key + ".npy";
    const std::string fields = MemberFields(name, crc, size);
    const std::string header = fmt::format("PK\3\4{}{}", fields, name);
    directory += fmt::format("PK\1\2{}{}{}{}{}", Field<uint16_t>(20), fields, std::string(10, '\0'),
                             Field<uint32_t>(offset), name);
    sink(header);
    array.WriteTo(sink);
    offset += header.size() + size;
  }
  const std::string count = Field<uint16_t>(arrays.size());
  sink(directory + "PK\5\6" + Field<uint32_t>(0) + count + count +
       Field<uint32_t>(directory.size()) + Field<uint32_t>(offset) + Field<uint16_t>(0));
}

}  // namespace vivace
