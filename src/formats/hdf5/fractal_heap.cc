#include "formats/hdf5/fractal_heap.h"

#include <algorithm>
#include <bit>

#include "base/fail.h"
#include "formats/hdf5/btree.h"

namespace vivace::hdf5 {
namespace {
constexpr std::string_view kWhat = "an HDF5 heap";
}

FractalHeap::FractalHeap(const File& file, uint64_t address) : file_(file), walk_(file) {
  const std::string head =
      file.CheckedBlock(address, "FRHP", 18 + 12 * file.length_size + 3 * file.address_size);
  ByteReader reader(head, kWhat);
  reader.Skip(1);  // Version.
  id_size_ = reader.Read<uint16_t>();
  reader.Skip(3);  // Filters, which would have failed the checksum, and flags.
  const uint64_t largest_managed_object = reader.Read<uint32_t>();
  file.Length(reader);  // The next huge object's ID.
  IndexHugeObjects(file.Address(reader));
  reader.Skip(9 * file.length_size + file.address_size);  // Statistics and free space.
  columns_ = reader.Read<uint16_t>();
  first_block_size_ = file.Length(reader);
  largest_direct_block_ = file.Length(reader);
  offset_size_ = (reader.Read<uint16_t>() + 7) / 8;
  reader.Skip(2);  // The rows that the root started with.
  root_ = file.Address(reader);
  root_is_direct_ = reader.Read<uint16_t>() == 0;
  length_size_ = FieldSize(std::min(largest_direct_block_ - 1, largest_managed_object));
  if (columns_ == 0 || first_block_size_ == 0 || first_block_size_ > largest_direct_block_ ||
      largest_direct_block_ > UINT32_MAX || offset_size_ > 8) {
    ThrowDamaged("a heap has impossible sizes");
  }
}

void FractalHeap::IndexHugeObjects(uint64_t tree) {
  if (tree == kNoAddress) return;
  for (const std::string& record : ReadTree2(file_, tree)) {
    ByteReader reader(record, kWhat);
    const Extent extent{file_.Address(reader), file_.Length(reader)};
    huge_objects_[file_.Length(reader)] = extent;
  }
}

// An indirect block is a table of blocks. Those of its first two rows have the starting size, and
// each later row doubles it. Blocks above the largest direct size are such tables in turn.
uint64_t FractalHeap::AddressOf(uint64_t offset) const {
  uint64_t block = root_;
  for (bool direct = root_is_direct_; !direct;) {
    const auto row = static_cast<int>(std::bit_width(offset / (first_block_size_ * columns_)));
    const uint64_t size = first_block_size_ << std::max(row - 1, 0);
    if (row > 0) offset -= size * columns_;
    const uint64_t entry = row * columns_ + offset / size;
    const uint64_t position = 1 + offset_size_ + (1 + entry) * file_.address_size;
    const std::string table = file_.Block(block, "FHIB", position + file_.address_size);
    ByteReader reader(table, kWhat);
    reader.Seek(position);
    block = file_.Address(reader);
    offset %= size;
    direct = size <= largest_direct_block_;
  }
  file_.Block(block, "FHDB", 0);
  return block + offset;
}

std::string FractalHeap::Take(std::string_view id) {
  enum Kind { kManaged, kHuge, kTiny };
  ByteReader reader(id.substr(0, id_size_), kWhat);
  const auto first = reader.Read<uint8_t>();
  const int kind = first >> 4;
  if (kind == kTiny) return std::string(reader.Take((first & 0x0f) + 1));

  Extent extent{};
  if (kind == kManaged) {
    extent = {AddressOf(reader.ReadUnsigned(offset_size_)), reader.ReadUnsigned(length_size_)};
  } else {
    const auto huge = huge_objects_.find(reader.ReadUnsigned(std::min<size_t>(id_size_ - 1, 8)));
    if (kind != kHuge || huge == huge_objects_.end()) ThrowDamaged("a heap lacks an object");
    extent = huge->second;
  }
  walk_.Visit(extent.address, extent.size);
  return file_.blob.Read(extent.address, extent.size);
}

}  // namespace vivace::hdf5
