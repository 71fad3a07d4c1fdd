#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

namespace vivace {

static_assert(std::endian::native == std::endian::little, "every format read is little-endian");

// A cursor over untrusted bytes. Reading past the end throws a FormatError that names `what`.
class ByteReader {
 public:
  // Both views must outlive the reader.
  ByteReader(std::string_view bytes, std::string_view what) : bytes_(bytes), what_(what) {}

  size_t position() const { return position_; }
  size_t remaining() const { return bytes_.size() - position_; }
  bool done() const { return remaining() == 0; }

  std::string_view Take(uint64_t size) {
    if (size > remaining()) ThrowTruncated(size);
    const std::string_view taken = bytes_.substr(position_, size);
    position_ += size;
    return taken;
  }
  void Skip(uint64_t size) { Take(size); }
  void Seek(uint64_t position) {
    position_ = 0;
    Skip(position);
  }

  // A little-endian number, at any alignment.
  template <typename T>
  T Read() {
    static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool>);
    T value;
    std::memcpy(&value, Take(sizeof(T)).data(), sizeof(T));
    return value;
  }
  uint64_t ReadUnsigned(size_t width);  // Of 0 to 8 bytes.
  uint64_t ReadVarint();                // Base 128, as in protocol buffers.
  std::string_view ReadCString();       // Consumes the terminating zero.

 private:
  [[noreturn]] void ThrowTruncated(uint64_t wanted) const;

  std::string_view bytes_;
  std::string_view what_;
  size_t position_ = 0;
};

}  // namespace vivace
