#include "formats/hdf5/chunk_index.h"

#include <algorithm>

#include "base/fail.h"
#include "base/memory.h"
#include "formats/hdf5/btree.h"

namespace vivace::hdf5 {
namespace {

constexpr std::string_view kWhat = "an HDF5 chunk index";

// The stored shape has one more axis, for the bytes of an element.
Shape ReadChunkShape(ByteReader& layout, int axes, size_t width, const Shape& shape) {
  if (axes != shape.size() + 1 || shape.empty() || width > 8) ThrowDamaged("chunks are misshapen");
  Shape chunk_shape;
  for (int i = 0; i < shape.size(); ++i) {
    chunk_shape.push_back(static_cast<int64_t>(layout.ReadUnsigned(width)));
    if (chunk_shape.back() <= 0 || chunk_shape.back() > UINT32_MAX)
      ThrowDamaged("chunks are misshapen");
  }
  layout.Skip(width);
  return chunk_shape;
}

// How many chunks it takes to cover each axis.
Shape GridOf(const Shape& shape, const Shape& chunk_shape) {
  StoredSize({.size = 1}, shape);
  Shape grid = shape;
  for (int i = 0; i < grid.size(); ++i) grid[i] = DivideRoundingUp(shape[i], chunk_shape[i]);
  return grid;
}

std::vector<Chunk> ReadTree(const File& file, uint64_t address, int rank) {
  std::vector<Chunk> chunks;
  if (address == kNoAddress) return chunks;
  for (const TreeEntry& entry : ReadTree1(file, address, 8 + 8 * (rank + 1))) {
    ByteReader key(entry.key, kWhat);
    Chunk chunk{entry.address, key.Read<uint32_t>(), key.Read<uint32_t>()};
    for (int i = 0; i < rank; ++i) chunk.start.push_back(key.Read<int64_t>());
    chunks.push_back(chunk);
  }
  return chunks;
}

// The entries follow a short header. If there are many, they come in pages with a checksum each.
std::string ReadArrayEntries(const File& file, uint64_t address, uint64_t count, size_t entry_size,
                             uint64_t page_entries) {
  const size_t prefix = 2 + file.address_size;
  if (count <= page_entries) {
    return file.CheckedBlock(address, "FADB", prefix + count * entry_size).substr(prefix);
  }
  const uint64_t bitmap = DivideRoundingUp(count, 8 * page_entries);
  address += file.CheckedBlock(address, "FADB", prefix + bitmap).size() + 8;
  std::string entries;
  for (uint64_t done = 0; done < count; done += page_entries) {
    const uint64_t size = std::min(page_entries, count - done) * entry_size;
    entries += file.CheckedBlock(address, "", size);
    address += size + 4;
  }
  return entries;
}

std::vector<Chunk> ReadFixedArray(const File& file, uint64_t address, uint64_t chunk_size) {
  if (address == kNoAddress) return {};
  const std::string head =
      file.CheckedBlock(address, "FAHD", 4 + file.length_size + file.address_size);
  ByteReader fields(head, kWhat);
  fields.Skip(1);
  const bool filtered = fields.Read<uint8_t>() == 1;
  const size_t entry_size = fields.Read<uint8_t>();
  const uint64_t page_entries = uint64_t{1} << (fields.Read<uint8_t>() & 31);
  const uint64_t count = file.Length(fields);
  const size_t size_width = filtered ? entry_size - file.address_size - 4 : 0;
  if (count > file.blob.size() || size_width > 8) ThrowDamaged("a chunk index is misshapen");

  const std::string entries =
      ReadArrayEntries(file, file.Address(fields), count, entry_size, page_entries);
  std::vector<Chunk> chunks;
  for (ByteReader reader(entries, kWhat); !reader.done();) {
    const uint64_t at = file.Address(reader);
    chunks.push_back(filtered ? Chunk{at, reader.ReadUnsigned(size_width), reader.Read<uint32_t>()}
                              : Chunk{at, chunk_size});
  }
  return chunks;
}

// The indexes of HDF5 1.10, which list chunks in row-major order over the largest shape.
ChunkIndex ReadOrderedIndex(const File& file, ByteReader& layout, const ElementType& type,
                            const Dataspace& space) {
  enum Kind { kSingle = 1, kFixedArray = 3 };
  const bool single_is_filtered = layout.Read<uint8_t>() & 2;
  const int axes = layout.Read<uint8_t>();
  ChunkIndex index{ReadChunkShape(layout, axes, layout.Read<uint8_t>(), space.shape)};
  const uint64_t chunk_size = StoredSize(type, index.chunk_shape);
  const int kind = layout.Read<uint8_t>();
  if (kind == kSingle) {
    Chunk chunk{kNoAddress, chunk_size};
    if (single_is_filtered) chunk = {kNoAddress, file.Length(layout), layout.Read<uint32_t>()};
    chunk.address = file.Address(layout);
    index.chunks = {chunk};
  } else if (kind == kFixedArray) {
    layout.Skip(1);  // The page size, which the array repeats.
    index.chunks = ReadFixedArray(file, file.Address(layout), chunk_size);
  } else {
    Fail<UnsupportedError>("HDF5 chunk index {} is not read. Run h5repack -l CONTI", kind);
  }

  const Shape grid = GridOf(space.largest, index.chunk_shape);
  if (ElementCount(grid) != std::ssize(index.chunks)) index.chunks.clear();
  for (int64_t position = 0; Chunk & chunk : index.chunks) {
    chunk.start = grid;
    int64_t rest = position++;
    for (int axis = grid.size() - 1; axis >= 0; --axis) {
      chunk.start[axis] = rest % grid[axis] * index.chunk_shape[axis];
      rest /= grid[axis];
    }
  }
  return index;
}

void KeepTiling(ChunkIndex& index, const Shape& shape) {
  const Shape grid = GridOf(shape, index.chunk_shape);
  std::set<int64_t> places;
  std::erase_if(index.chunks, [&](const Chunk& chunk) {
    int64_t place = 0;
    for (int axis = 0; axis < shape.size(); ++axis) {
      const int64_t start = chunk.start[axis];
      if (start < 0 || start >= shape[axis] || start % index.chunk_shape[axis] != 0) return true;
      place = place * grid[axis] + start / index.chunk_shape[axis];
    }
    return chunk.address == kNoAddress || !places.insert(place).second;
  });
  if (std::ssize(places) != ElementCount(grid)) Fail<FormatError>("some of its data is missing");
}

}  // namespace

ChunkIndex ReadChunkIndex(const File& file, int version, ByteReader& layout,
                          const ElementType& type, const Dataspace& space) {
  ChunkIndex index;
  if (version == 3) {
    const int axes = layout.Read<uint8_t>();
    const uint64_t tree = file.Address(layout);
    index = {ReadChunkShape(layout, axes, 4, space.shape), ReadTree(file, tree, axes - 1)};
  } else {
    index = ReadOrderedIndex(file, layout, type, space);
  }
  KeepTiling(index, space.shape);
  return index;
}

}  // namespace vivace::hdf5
