#pragma once

#include <cstdint>
#include <string_view>

#include "formats/hdf5/file.h"
#include "vivace/tensor.h"

// The types and shapes of datasets and attributes, and their elements.
namespace vivace::hdf5 {

struct ElementType {
  DType dtype = DType::kFloat32;
  uint64_t size = 0;  // As stored; never zero.
  bool big_endian = false;
  bool in_heap = false;  // A string of any length, stored as a reference into a global heap.
  bool space_padded = false;
};
ElementType ParseDatatype(std::string_view message);

struct Dataspace {
  Shape shape;
  Shape largest;  // What it may be resized to. Negative on an axis with no limit.
};
Dataspace ParseDataspace(const File& file, std::string_view message);

// The bytes that a tensor takes in a file. Throws FormatError for an impossible shape.
uint64_t StoredSize(const ElementType& type, const Shape& shape);

// The tensor whose elements start `stored`.
Tensor Decode(const File& file, const ElementType& type, const Shape& shape, const Blob& stored);

}  // namespace vivace::hdf5
