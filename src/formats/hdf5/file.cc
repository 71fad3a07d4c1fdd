#include "formats/hdf5/file.h"

#include "base/fail.h"
#include "formats/checksum.h"
#include "formats/hdf5/checksums.h"

namespace vivace::hdf5 {
namespace {

constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";

size_t ReadWidth(ByteReader& reader) {
  const size_t width = reader.Read<uint8_t>();
  if (width != 2 && width != 4 && width != 8) ThrowDamaged("the superblock is invalid");
  return width;
}

}  // namespace

std::optional<uint64_t> File::FindSuperblock(const Blob& blob) {
  for (uint64_t at = 0; at + kSignature.size() <= blob.size(); at = at == 0 ? 512 : at * 2) {
    if (blob.Read(at, kSignature.size()) == kSignature) return at;
  }
  return std::nullopt;
}

File File::Open(const Blob& blob) {
  const std::optional<uint64_t> start = FindSuperblock(blob);
  if (!start) Fail<FormatError>("it is not an HDF5 file");
  File file{blob.Slice(*start, blob.size() - *start)};
  const std::string head = file.blob.Head(128);
  ByteReader reader(head, "the HDF5 superblock");
  reader.Skip(kSignature.size());
  const int version = reader.Read<uint8_t>();
  if (version > 3) Fail<UnsupportedError>("HDF5 superblock version {} is not read", version);

  if (version < 2) reader.Skip(4);  // Versions of other structures.
  file.address_size = ReadWidth(reader);
  file.length_size = ReadWidth(reader);
  reader.Skip(version == 0 ? 9 : version == 1 ? 13 : 1);  // Tree parameters and flags.
  const uint64_t base = file.Address(reader);
  file.Address(reader);  // Of free space, or of the superblock's extension.
  const uint64_t end = file.Address(reader);
  if (version < 2) reader.Skip(2 * file.address_size);  // The driver's block, the root's name.
  file.root = file.Address(reader);
  if (version >= 2) file.CheckedBlock(0, kSignature, reader.position() - kSignature.size());

  if (end - base > file.blob.size()) {
    Fail<FormatError>("the file is cut short: it has {} of its {} bytes", blob.size(), end);
  }
  return file;
}

uint64_t File::Address(ByteReader& reader) const {
  const uint64_t address = reader.ReadUnsigned(address_size);
  return address == kNoAddress >> (64 - 8 * address_size) ? kNoAddress : address;
}

std::string File::Block(uint64_t address, std::string_view signature, uint64_t size) const {
  if (blob.Read(address, signature.size()) != signature) {
    ThrowDamaged(fmt::format("there is no {} block at byte {}", signature, address));
  }
  return blob.Read(address + signature.size(), size);
}

std::string File::CheckedBlock(uint64_t address, std::string_view signature, uint64_t size) const {
  std::string body = Block(address, signature, size);
  uint32_t checksum = 0;
  blob.ReadInto(address + signature.size() + size, sizeof checksum, &checksum);
  if (!ChecksumsMatch(Lookup3(std::string(signature) + body), checksum)) {
    ThrowDamaged(fmt::format("the checksum of the block at byte {} does not match", address));
  }
  return body;
}

void Walk::Visit(uint64_t address, uint64_t size) {
  if (!visited_.insert(address).second || size > budget_) {
    ThrowDamaged(fmt::format("the block at byte {} overlaps another or is in a cycle", address));
  }
  budget_ -= size;
}

void ThrowDamaged(std::string_view what) {
  Fail<FormatError>("the HDF5 file is damaged: {}", what);
}

}  // namespace vivace::hdf5
