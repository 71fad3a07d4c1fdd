#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "vivace/tensor.h"

namespace vivace {

// A range of bytes in a file or in memory, read on demand. Copies are cheap and share the source.
// A file is read with system calls, so one that shrinks gives an error instead of a signal.
// Reading outside the range throws FormatError.
class Blob {
 public:
  Blob() = default;

  static Blob OpenFile(const std::string& path);  // Throws FileError.
  // The file must not change while this, or any tensor read from it, is alive.
  static Blob MapFile(const std::string& path);
  // `bytes` must outlive the blob. Tensors read from it are copies.
  static Blob Borrow(std::string_view bytes);
  // Tensors read from it share the memory of `bytes`, a tensor of uint8.
  static Blob Share(const Tensor& bytes);

  uint64_t size() const { return size_; }
  Blob Slice(uint64_t offset, uint64_t size) const;

  void ReadInto(uint64_t offset, uint64_t size, void* out) const;
  std::string Read(uint64_t offset, uint64_t size) const;
  std::string ReadAll() const { return Read(0, size_); }
  // Up to `size` bytes from the start, to tell the format by.
  std::string Head(uint64_t size) const { return Read(0, size < size_ ? size : size_); }

  // The numbers stored at `offset`. The range is checked before any memory is asked for. Shares
  // the memory of a mapped or shared blob where alignment allows.
  Tensor ReadTensor(uint64_t offset, DType dtype, const Shape& shape) const;

 private:
  void CheckRange(uint64_t offset, uint64_t size) const;

  struct File;
  std::shared_ptr<const File> file_;
  std::shared_ptr<const void> owner_;  // Of `memory_`, if tensors may share it.
  const char* memory_ = nullptr;
  uint64_t offset_ = 0;
  uint64_t size_ = 0;
};

}  // namespace vivace
