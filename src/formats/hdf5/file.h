#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/blob.h"
#include "base/byte_reader.h"

namespace vivace::hdf5 {

inline constexpr uint64_t kNoAddress = UINT64_MAX;

// What the superblock says, which is needed to read any other structure.
struct File {
  static std::optional<uint64_t> FindSuperblock(const Blob& blob);
  static File Open(const Blob& blob);

  uint64_t Address(ByteReader& reader) const;  // May be kNoAddress.
  uint64_t Length(ByteReader& reader) const { return reader.ReadUnsigned(length_size); }

  // The `size` bytes that follow `signature`, which must be at `address`.
  std::string Block(uint64_t address, std::string_view signature, uint64_t size) const;
  // The same, for a structure that ends in a checksum after those bytes.
  std::string CheckedBlock(uint64_t address, std::string_view signature, uint64_t size) const;

  Blob blob;  // From the superblock on, as addresses count.
  size_t address_size = 8;
  size_t length_size = 8;
  uint64_t root = kNoAddress;
};

// Bounds a walk over linked structures. In a sound file they neither repeat nor overlap, so they
// add up to less than the file. Throws FormatError otherwise.
class Walk {
 public:
  explicit Walk(const File& file) : budget_(file.blob.size()) {}
  void Visit(uint64_t address, uint64_t size);

 private:
  std::set<uint64_t> visited_;
  uint64_t budget_;
};

[[noreturn]] void ThrowDamaged(std::string_view what);

}  // namespace vivace::hdf5
