#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/blob.h"
#include "base/streams.h"

namespace vivace {

// An array in NumPy's .npy format, read on demand. It may hold numbers in either byte order, bytes
// or Unicode strings (given as UTF-8), in C or Fortran order.
class NpyArray {
 public:
  // Throws FormatError, or UnsupportedError for records and pickled objects.
  explicit NpyArray(const Blob& file);

  const Shape& shape() const { return shape_; }
  size_t item_size() const { return item_size_; }
  Tensor Read() const;
  Tensor ReadRows(int64_t first, int64_t count) const;  // Along axis 0.

 private:
  void ParseType(std::string_view type);
  Tensor Decode(uint64_t offset, const Shape& shape) const;

  Blob data_;  // In C order.
  DType dtype_ = DType::kFloat32;
  Shape shape_;
  size_t item_size_ = 0;
  bool big_endian_ = false;
  bool unicode_ = false;
};

// The arrays of a .npz archive, by name. Compressed ones are held in memory.
std::map<std::string, NpyArray> ReadNpz(const Blob& file);

// Joins tensors along axis 0 into one .npy file, in bounded memory. NumPy has no bfloat16, so that
// is written as float32. Strings are padded to the longest, so they are held in memory.
class NpyWriter {
 public:
  // Throws InputError if the tensor differs from the first other than on axis 0.
  void Append(const TensorView& tensor);
  void WriteTo(ByteSink sink) const;

 private:
  bool started_ = false;
  DType dtype_ = DType::kFloat32;
  Shape shape_ = {0};
  Spool numbers_;
  std::vector<std::string> strings_;
};

// Throws UnsupportedError if the archive would pass 4 GB.
void WriteNpz(const std::vector<std::pair<std::string, NpyWriter>>& arrays, ByteSink sink);

}  // namespace vivace
