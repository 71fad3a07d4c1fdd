#include "base/blob.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/fail.h"
#include "base/files.h"
#include "base/memory.h"

namespace vivace {

struct Blob::File {
  // O_NONBLOCK keeps a named pipe with no writer from hanging the caller.
  explicit File(const std::string& name)
      : path(name), descriptor(open(name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor < 0) ThrowFileError(path, errno);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(descriptor); }

  std::string path;
  int descriptor;
};

Blob Blob::OpenFile(const std::string& path) {
  if (path.find('\0') != std::string::npos) ThrowFileError(path, ENOENT);
  Blob blob;
  blob.file_ = std::make_shared<File>(path);
  struct stat status {};
  if (fstat(blob.file_->descriptor, &status) != 0) ThrowFileError(path, errno);
  if (S_ISDIR(status.st_mode)) ThrowFileError(path, EISDIR);
  if (!S_ISREG(status.st_mode)) Fail<FormatError>("{} is not a regular file", Quote(path));
  blob.size_ = static_cast<uint64_t>(status.st_size);
  return blob;
}

Blob Blob::MapFile(const std::string& path) {
  Blob blob = OpenFile(path);
  const size_t size = blob.size_;
  if (size == 0) return blob;
  void* mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, blob.file_->descriptor, 0);
  if (mapping == MAP_FAILED) ThrowFileError(path, errno);
  blob.owner_ = std::shared_ptr<void>(mapping, [size](void* start) { munmap(start, size); });
  blob.memory_ = static_cast<const char*>(mapping);
  blob.file_.reset();
  return blob;
}

Blob Blob::Borrow(std::string_view bytes) {
  Blob blob;
  blob.memory_ = bytes.data();
  blob.size_ = bytes.size();
  return blob;
}

Blob Blob::Share(const Tensor& bytes) {
  Blob blob = Borrow({reinterpret_cast<const char*>(bytes.bytes()), bytes.byte_size()});
  blob.owner_ = bytes.owner();
  return blob;
}

void Blob::CheckRange(uint64_t offset, uint64_t size) const {
  if (offset > size_ || size > size_ - offset) {
    Fail<FormatError>("the file is cut short: {} bytes are needed at byte {}, but it has only {}",
                      size, offset, size_);
  }
}

Blob Blob::Slice(uint64_t offset, uint64_t size) const {
  CheckRange(offset, size);
  Blob slice = *this;
  slice.offset_ += offset;
  slice.size_ = size;
  return slice;
}

void Blob::ReadInto(uint64_t offset, uint64_t size, void* out) const {
  CheckRange(offset, size);
  offset += offset_;
  if (!file_) return CopyBytes(memory_ + offset, size, out);
  for (uint64_t done = 0; done < size;) {
    const ssize_t count = pread(file_->descriptor, static_cast<char*>(out) + done, size - done,
                                static_cast<off_t>(offset + done));
    if (count == 0) Fail<FormatError>("the file shrank while it was being read");
    if (count < 0 && errno != EINTR) ThrowFileError(file_->path, errno);
    done += static_cast<uint64_t>(std::max<ssize_t>(count, 0));
  }
}

std::string Blob::Read(uint64_t offset, uint64_t size) const {
  CheckRange(offset, size);
  std::string bytes(size, '\0');
  ReadInto(offset, size, bytes.data());
  return bytes;
}

Tensor Blob::ReadTensor(uint64_t offset, DType dtype, const Shape& shape) const {
  if (dtype == DType::kString) Fail<Error>("strings cannot be read as raw bytes");
  TensorView view(dtype, shape, nullptr);
  CheckRange(offset, view.byte_size());
  if (owner_ && dtype != DType::kBool) {
    view.set_data(memory_ + offset_ + offset);
    if (reinterpret_cast<uintptr_t>(view.bytes()) % SizeOf(dtype) == 0) return {view, owner_};
  }
  Tensor tensor = Tensor::Uninitialized(dtype, shape);
  ReadInto(offset, tensor.byte_size(), tensor.bytes());
  if (dtype == DType::kBool) {
    std::replace_if(
        tensor.bytes(), tensor.bytes() + tensor.size(),
        [](std::byte byte) { return byte != std::byte{0}; }, std::byte{1});
  }
  return tensor;
}

}  // namespace vivace
