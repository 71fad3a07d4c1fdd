#include "formats/hdf5/arrays.h"

#include <algorithm>
#include <bit>

#include "base/memory.h"

namespace vivace::hdf5 {
namespace {

constexpr std::string_view kWhat = "an HDF5 chunk index";
constexpr uint64_t kSignatureSize = 4;
constexpr uint64_t kChecksumSize = 4;

[[noreturn]] void ThrowMisshapen() { ThrowDamaged("a chunk index is misshapen"); }

// Reads the blocks of one array. Each starts with a version, a kind and the header's address.
class Blocks {
 public:
  Blocks(const File& file, uint64_t entry_size, int page_bits, EntryVisitor visit)
      : file_(file), entry_size_(entry_size), page_bits_(page_bits), visit_(visit), walk_(file) {
    if (entry_size == 0 || page_bits > 32) ThrowMisshapen();
  }

  uint64_t entry_size() const { return entry_size_; }

  // The `size` bytes after that start.
  std::string Read(uint64_t address, std::string_view signature, uint64_t size) {
    walk_.Visit(address, size);
    return file_.CheckedBlock(address, signature, prefix() + size).substr(prefix());
  }

  // A data block with more entries than fit in a page has them in pages, after itself. Otherwise 0.
  uint64_t PageCount(uint64_t count) const {
    return count > page_entries() ? DivideRoundingUp(count, page_entries()) : 0;
  }

  void Visit(uint64_t first, std::string_view entries) const {
    for (uint64_t i = 0; i < entries.size() / entry_size_; ++i)
      visit_(first + i, entries.substr(i * entry_size_, entry_size_));
  }

  // The pages of the block at `address`, of which Read gave `size` bytes. Only those whose bit is
  // set, from `bit` on, were ever written: the others have space, and no checksum.
  void VisitPages(uint64_t address, uint64_t size, uint64_t first, uint64_t count,
                  std::string_view bitmap, uint64_t bit) {
    address += kSignatureSize + prefix() + size + kChecksumSize;
    for (uint64_t done = 0; done < count; done += page_entries(), ++bit) {
      const uint64_t bytes = std::min(page_entries(), count - done) * entry_size_;
      if ((bitmap[bit / 8] & 0x80 >> bit % 8) != 0) {
        walk_.Visit(address, bytes);
        Visit(first + done, file_.CheckedBlock(address, "", bytes));
      }
      address += bytes + kChecksumSize;
    }
  }

 private:
  uint64_t prefix() const { return 2 + file_.address_size; }
  uint64_t page_entries() const { return uint64_t{1} << page_bits_; }

  const File& file_;
  uint64_t entry_size_;
  int page_bits_;
  EntryVisitor visit_;
  Walk walk_;
};

// The data blocks of an extensible array come in levels, each with twice the entries of the last.
struct Level {
  uint64_t first;  // The place of its first entry.
  uint64_t blocks;
  uint64_t block_entries;
};

// `addresses` is at those of the level's data blocks, which start with their own offset.
void VisitLevel(const File& file, Blocks& blocks, const Level& level, uint64_t offset_size,
                std::string_view bitmap, ByteReader& addresses) {
  const uint64_t pages = blocks.PageCount(level.block_entries);
  if (DivideRoundingUp<uint64_t>(pages * level.blocks, 8) > bitmap.size()) ThrowMisshapen();
  for (uint64_t i = 0; i < level.blocks; ++i) {
    const uint64_t address = file.Address(addresses);
    if (address == kNoAddress) continue;
    const uint64_t first = level.first + i * level.block_entries;
    const uint64_t inside = pages > 0 ? 0 : level.block_entries * blocks.entry_size();
    blocks.Visit(first, blocks.Read(address, "EADB", offset_size + inside).substr(offset_size));
    if (pages > 0)
      blocks.VisitPages(address, offset_size, first, level.block_entries, bitmap, i * pages);
  }
}

}  // namespace

void ReadFixedArray(const File& file, uint64_t address, EntryVisitor visit) {
  const std::string head =
      file.CheckedBlock(address, "FAHD", 4 + file.length_size + file.address_size);
  ByteReader fields(head, kWhat);
  fields.Skip(2);  // Version and kind.
  const uint64_t entry_size = fields.Read<uint8_t>();
  Blocks blocks(file, entry_size, fields.Read<uint8_t>(), visit);
  const uint64_t count = file.Length(fields);
  const uint64_t data = file.Address(fields);
  if (count > file.blob.size()) ThrowMisshapen();
  if (data == kNoAddress) return;
  const uint64_t pages = blocks.PageCount(count);
  if (pages == 0) return blocks.Visit(0, blocks.Read(data, "FADB", count * entry_size));
  const std::string bitmap = blocks.Read(data, "FADB", DivideRoundingUp<uint64_t>(pages, 8));
  blocks.VisitPages(data, bitmap.size(), 0, count, bitmap, 0);
}

// The index block holds the first entries, then the addresses of the first levels' data blocks,
// then for each further level that of a secondary block, which lists its own.
void ReadExtensibleArray(const File& file, uint64_t address, EntryVisitor visit) {
  const std::string head =
      file.CheckedBlock(address, "EAHD", 8 + 6 * file.length_size + file.address_size);
  ByteReader fields(head, kWhat);
  fields.Skip(2);  // Version and kind.
  const uint64_t entry_size = fields.Read<uint8_t>();
  const int place_bits = fields.Read<uint8_t>();
  const uint64_t own_entries = fields.Read<uint8_t>();
  const auto least_entries = fields.Read<uint8_t>();
  const auto least_blocks = fields.Read<uint8_t>();
  Blocks blocks(file, entry_size, fields.Read<uint8_t>(), visit);
  fields.Skip(6 * file.length_size);  // Statistics.
  const uint64_t index_address = file.Address(fields);
  const int levels = 1 + place_bits - std::countr_zero(least_entries);
  const int own_levels = 2 * std::countr_zero(least_blocks);
  if (place_bits > 48 || !std::has_single_bit(least_entries) ||
      !std::has_single_bit(least_blocks) || levels < own_levels) {
    ThrowMisshapen();
  }
  if (index_address == kNoAddress) return;

  const uint64_t pointers = 2 * (least_blocks - 1) + levels - own_levels;
  const std::string index =
      blocks.Read(index_address, "EAIB", own_entries * entry_size + pointers * file.address_size);
  ByteReader reader(index, kWhat);
  blocks.Visit(0, reader.Take(own_entries * entry_size));
  const uint64_t offset_size = DivideRoundingUp(place_bits, 8);
  uint64_t first = own_entries;
  for (int i = 0; i < levels; ++i) {
    const Level level = {first, uint64_t{1} << i / 2, uint64_t{least_entries} << (i + 1) / 2};
    first += level.blocks * level.block_entries;
    if (i < own_levels) {
      VisitLevel(file, blocks, level, offset_size, "", reader);
    } else if (const uint64_t secondary = file.Address(reader); secondary != kNoAddress) {
      const uint64_t bitmap_size =
          level.blocks * DivideRoundingUp<uint64_t>(blocks.PageCount(level.block_entries), 8);
      const std::string body = blocks.Read(
          secondary, "EASB", offset_size + bitmap_size + level.blocks * file.address_size);
      ByteReader listed(body, kWhat);
      listed.Skip(offset_size);
      const std::string_view bitmap = listed.Take(bitmap_size);
      VisitLevel(file, blocks, level, offset_size, bitmap, listed);
    }
  }
}

}  // namespace vivace::hdf5
