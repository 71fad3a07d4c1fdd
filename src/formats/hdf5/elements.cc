#include "formats/hdf5/elements.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/fail.h"
#include "base/memory.h"

namespace vivace::hdf5 {
namespace {

DType IntegerType(uint64_t size, bool is_signed) {
  if (size == 1) return is_signed ? DType::kInt8 : DType::kUInt8;
  if (size == 2) return is_signed ? DType::kInt16 : DType::kUInt16;
  if (size == 4) return is_signed ? DType::kInt32 : DType::kUInt32;
  if (size == 8) return is_signed ? DType::kInt64 : DType::kUInt64;
  Fail<UnsupportedError>("HDF5 integers of {} bytes are not read", size);
}

DType FloatType(uint64_t size, ByteReader& properties) {
  properties.Skip(7);  // Offset, precision, and the places of the exponent and the mantissa.
  const int mantissa = properties.Read<uint8_t>();
  if (size == 2 && mantissa == 7) return DType::kBFloat16;
  if (size == 2 && mantissa == 10) return DType::kFloat16;
  if (size == 4 && mantissa == 23) return DType::kFloat32;
  if (size == 8 && mantissa == 52) return DType::kFloat64;
  Fail<UnsupportedError>("HDF5 floats of {} bytes with {} mantissa bits are not read", size,
                         mantissa);
}

// Finds the strings that references point to, reading each collection of the global heap once.
class GlobalHeap {
 public:
  explicit GlobalHeap(const File& file) : file_(file), walk_(file) {}

  std::string_view Get(std::string_view reference) {
    ByteReader reader(reference, kWhat);
    const auto size = reader.Read<uint32_t>();
    if (size == 0) return {};
    const uint64_t address = file_.Address(reader);
    const auto [collection, is_new] = collections_.try_emplace(address);
    if (is_new) collection->second = ReadCollection(address);
    return ByteReader(collection->second[reader.Read<uint32_t>()], kWhat).Take(size);
  }

 private:
  static constexpr std::string_view kWhat = "an HDF5 string";
  using Collection = std::map<uint32_t, std::string>;

  Collection ReadCollection(uint64_t address) {
    constexpr size_t kHeaderSize = 16;  // Of the collection, and of each object.
    const std::string head = file_.Block(address, "GCOL", 4 + file_.length_size);
    ByteReader fields(std::string_view(head).substr(4), kWhat);
    const uint64_t size = file_.Length(fields);
    walk_.Visit(address, size);
    const std::string bytes = file_.blob.Read(address + kHeaderSize, size - kHeaderSize);

    Collection objects;
    for (ByteReader reader(bytes, kWhat); reader.remaining() >= kHeaderSize;) {
      ByteReader object(reader.Take(kHeaderSize), kWhat);
      const auto index = object.Read<uint16_t>();
      if (index == 0) break;  // Free space.
      object.Seek(8);
      objects[index] = reader.Take(file_.Length(object));
      reader.Seek(std::min(RoundUp<size_t>(reader.position(), 8), bytes.size()));
    }
    return objects;
  }

  const File& file_;
  Walk walk_;
  std::map<uint64_t, Collection> collections_;
};

Tensor DecodeStrings(const File& file, const ElementType& type, const Shape& shape,
                     std::string_view stored) {
  GlobalHeap heap(file);
  std::vector<std::string_view> strings;
  uint64_t total = 0;
  for (size_t at = 0; at < stored.size(); at += type.size) {
    std::string_view text = stored.substr(at, type.size);
    if (type.in_heap) {
      text = heap.Get(text);
      if ((total += text.size()) > file.blob.size()) ThrowDamaged("its strings overlap");
    } else {
      text = text.substr(0, text.find_last_not_of(type.space_padded ? ' ' : '\0') + 1);
    }
    strings.push_back(text);
  }
  return Tensor::Of<std::string_view>(shape, strings);
}

}  // namespace

ElementType ParseDatatype(std::string_view message) {
  enum Class { kInteger = 0, kFloat = 1, kText = 3, kOpaque = 5, kEnum = 8, kVariable = 9 };
  ByteReader reader(message, "an HDF5 type");
  const int type_class = reader.Read<uint8_t>() & 0x0f;
  const uint64_t bits = reader.ReadUnsigned(3);
  const uint64_t size = reader.Read<uint32_t>();
  if (size == 0) ThrowDamaged("a type has no size");
  const bool big_endian = bits & 1;

  if (type_class == kInteger) return {IntegerType(size, bits & 8), size, big_endian};
  if (type_class == kFloat) return {FloatType(size, reader), size, big_endian};
  if (type_class == kOpaque && size == 2) return {DType::kBFloat16, size};
  if (type_class == kEnum && size == 1 && bits == 2) return {DType::kBool, size};  // As h5py does.
  if (type_class == kText) {
    return {.dtype = DType::kString, .size = size, .space_padded = (bits & 0x0f) == 2};
  }
  if (type_class == kVariable && (bits & 0x0f) == 1) {
    return {.dtype = DType::kString, .size = size, .in_heap = true};
  }
  Fail<UnsupportedError>("HDF5 types of class {} and {} bytes are not read", type_class, size);
}

Dataspace ParseDataspace(const File& file, std::string_view message) {
  constexpr int kNull = 2;
  ByteReader reader(message, "an HDF5 shape");
  const auto version = reader.Read<uint8_t>();
  const int rank = reader.Read<uint8_t>();
  const bool has_largest = reader.Read<uint8_t>() & 1;
  if (reader.Read<uint8_t>() == kNull && version > 1) return {{0}, {0}};
  if (version == 1) reader.Skip(4);
  const auto read_shape = [&] {
    Shape shape;
    for (int i = 0; i < rank; ++i) shape.push_back(static_cast<int64_t>(file.Length(reader)));
    return shape;
  };
  const Shape shape = read_shape();
  return {shape, has_largest ? read_shape() : shape};
}

uint64_t StoredSize(const ElementType& type, const Shape& shape) {
  constexpr double kImpossible = 0x1p48;
  auto bound = static_cast<double>(type.size);
  for (const int64_t dim : shape) bound *= dim < 0 ? kImpossible : std::max<double>(dim, 1);
  if (bound >= kImpossible) ThrowDamaged(fmt::format("shape {} is impossible", shape));
  return type.size * ElementCount(shape);
}

Tensor Decode(const File& file, const ElementType& type, const Shape& shape, const Blob& stored) {
  const uint64_t size = StoredSize(type, shape);
  if (type.dtype == DType::kString) return DecodeStrings(file, type, shape, stored.Read(0, size));
  Tensor tensor = stored.ReadTensor(0, type.dtype, shape);
  if (!type.big_endian) return tensor;
  Tensor swapped = Tensor::CopyOf(tensor);
  for (uint64_t at = 0; at < size; at += type.size) {
    std::reverse(swapped.bytes() + at, swapped.bytes() + at + type.size);
  }
  return swapped;
}

}  // namespace vivace::hdf5
