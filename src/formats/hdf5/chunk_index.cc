#include "formats/hdf5/chunk_index.h"

#include <algorithm>

#include "base/fail.h"
#include "base/memory.h"
#include "formats/hdf5/arrays.h"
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

// An address; then, if the dataset has filters, a size and those that were skipped.
Chunk ParseEntry(const File& file, std::string_view entry, uint64_t chunk_size) {
  ByteReader reader(entry, kWhat);
  const uint64_t address = file.Address(reader);
  if (reader.done()) return {address, chunk_size};
  if (reader.remaining() - 4 > 8) ThrowDamaged("a chunk index is misshapen");
  return {address, reader.ReadUnsigned(reader.remaining() - 4), reader.Read<uint32_t>()};
}

// Arrays list chunks in row-major order over the largest shape, with an unlimited axis outermost.
class Numbering {
 public:
  Numbering(const Dataspace& space, const Shape& chunk_shape) : chunk_shape_(chunk_shape) {
    Shape largest = space.largest;
    for (int axis = 0; axis < largest.size(); ++axis) {
      if (largest[axis] < 0) outermost_ = axis;
    }
    largest[outermost_] = space.shape[outermost_];
    grid_ = GridOf(largest, chunk_shape);
    if (ElementCount(grid_) == 0) ThrowDamaged("a dataset is larger than its largest shape");
  }

  // The places from here on lie outside the dataset.
  uint64_t end() const { return ElementCount(grid_); }

  Shape StartOf(uint64_t place) const {
    Shape start = grid_;
    auto rest = static_cast<int64_t>(place);
    for (int axis = grid_.size() - 1; axis >= 0; --axis) {
      if (axis == outermost_) continue;
      start[axis] = rest % grid_[axis] * chunk_shape_[axis];
      rest /= grid_[axis];
    }
    start[outermost_] = rest * chunk_shape_[outermost_];
    return start;
  }

 private:
  Shape chunk_shape_;
  Shape grid_;
  int outermost_ = 0;
};

// Each record is an entry, then the chunk's place in the grid.
std::vector<Chunk> ReadRecords(const File& file, uint64_t address, const Shape& chunk_shape,
                               uint64_t chunk_size) {
  std::vector<Chunk> chunks;
  for (const std::string& record : ReadTree2(file, address)) {
    ByteReader reader(record, kWhat);
    Chunk chunk = ParseEntry(file, reader.Take(record.size() - 8 * chunk_shape.size()), chunk_size);
    for (const int64_t size : chunk_shape) {
      const auto place = reader.Read<uint64_t>();
      if (place > static_cast<uint64_t>(INT64_MAX / size)) ThrowDamaged("a chunk is misplaced");
      chunk.start.push_back(static_cast<int64_t>(place) * size);
    }
    chunks.push_back(chunk);
  }
  return chunks;
}

// A dataset may leave the chunks that stick out at its ends unfiltered.
void SkipFiltersAtEdges(ChunkIndex& index, const Shape& shape) {
  for (Chunk& chunk : index.chunks) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (chunk.start[axis] > shape[axis] - index.chunk_shape[axis]) chunk.skipped_filters = ~0U;
    }
  }
}

// The indexes of HDF5 1.10.
ChunkIndex ReadNewIndex(const File& file, ByteReader& layout, const ElementType& type,
                        const Dataspace& space) {
  enum Kind { kSingle = 1, kImplicit, kFixedArray, kExtensibleArray, kTree };
  enum Flag { kEdgesUnfiltered = 1, kSingleIsFiltered = 2 };
  const int flags = layout.Read<uint8_t>();
  const int axes = layout.Read<uint8_t>();
  ChunkIndex index{ReadChunkShape(layout, axes, layout.Read<uint8_t>(), space.shape)};
  const uint64_t chunk_size = StoredSize(type, index.chunk_shape);
  const int kind = layout.Read<uint8_t>();
  if (kind < kSingle || kind > kTree)
    Fail<UnsupportedError>("HDF5 chunk index {} is not read", kind);
  Chunk single{kNoAddress, chunk_size};
  if (kind == kSingle && (flags & kSingleIsFiltered) != 0)
    single = {kNoAddress, file.Length(layout), layout.Read<uint32_t>()};
  // Parameters that the index's own header repeats.
  layout.Skip(kind == kFixedArray ? 1 : kind == kExtensibleArray ? 5 : kind == kTree ? 6 : 0);
  const uint64_t address = file.Address(layout);
  if (address == kNoAddress) return index;

  if (kind == kTree) {
    index.chunks = ReadRecords(file, address, index.chunk_shape, chunk_size);
  } else {
    const Numbering numbering(space, index.chunk_shape);
    const auto add = [&](uint64_t place, Chunk chunk) {
      if (chunk.address == kNoAddress || place >= numbering.end()) return;
      chunk.start = numbering.StartOf(place);
      index.chunks.push_back(chunk);
    };
    const auto add_entry = [&](uint64_t place, std::string_view entry) {
      add(place, ParseEntry(file, entry, chunk_size));
    };
    single.address = address;
    if (kind == kSingle) add(0, single);
    if (kind == kFixedArray) ReadFixedArray(file, address, add_entry);
    if (kind == kExtensibleArray) ReadExtensibleArray(file, address, add_entry);
    if (kind == kImplicit) {
      if (numbering.end() > file.blob.size() / std::max<uint64_t>(chunk_size, 1))
        ThrowDamaged("a dataset is larger than the file");
      for (uint64_t i = 0; i < numbering.end(); ++i) add(i, {address + i * chunk_size, chunk_size});
    }
  }
  if ((flags & kEdgesUnfiltered) != 0) SkipFiltersAtEdges(index, space.shape);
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
    index = ReadNewIndex(file, layout, type, space);
  }
  KeepTiling(index, space.shape);
  return index;
}

}  // namespace vivace::hdf5
