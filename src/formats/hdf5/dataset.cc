#include "formats/hdf5/dataset.h"

#include <algorithm>
#include <span>

#include "base/fail.h"
#include "base/limits.h"
#include "base/memory.h"
#include "formats/checksum.h"
#include "formats/hdf5/checksums.h"
#include "formats/hdf5/chunk_index.h"
#include "formats/hdf5/elements.h"
#include "formats/inflate.h"
#include "formats/lzf.h"

namespace vivace::hdf5 {
namespace {

enum Filter : uint16_t { kGzip = 1, kShuffle = 2, kFletcher32 = 3, kLzf = 32000 };

// In the order in which they were applied.
std::vector<Filter> ParseFilters(std::string_view message) {
  ByteReader reader(message, "an HDF5 filter");
  const auto version = reader.Read<uint8_t>();
  std::vector<Filter> filters(reader.Read<uint8_t>());
  if (filters.size() > 32) ThrowDamaged("a dataset has too many filters");
  if (version == 1) reader.Skip(6);
  for (Filter& filter : filters) {
    const auto id = reader.Read<uint16_t>();
    if (id != kGzip && id != kShuffle && id != kFletcher32 && id != kLzf) {
      Fail<UnsupportedError>("HDF5 filter {} is not read. Remove it with h5repack -f NONE", id);
    }
    filter = static_cast<Filter>(id);
    const size_t name_size = version == 1 || id >= 256 ? reader.Read<uint16_t>() : 0;
    reader.Skip(2);  // Flags.
    const size_t parameters = reader.Read<uint16_t>();
    reader.Skip(name_size + 4 * (version == 1 ? RoundUp<size_t>(parameters, 2) : parameters));
  }
  return filters;
}

std::string Unshuffle(const std::string& planes, size_t element_size) {
  std::string bytes = planes;
  const size_t count = planes.size() / element_size;
  for (size_t i = 0; i < count * element_size; ++i) {
    bytes[i] = planes[i % element_size * count + i / element_size];
  }
  return bytes;
}

void RemoveChecksum(std::string& bytes) {
  ByteReader reader(bytes, "an HDF5 chunk");
  const uint32_t checksum = Fletcher32(reader.Take(bytes.size() - 4));
  if (!ChecksumsMatch(checksum, reader.Read<uint32_t>()))
    ThrowDamaged("a chunk's checksum does not match");
  bytes.resize(bytes.size() - 4);
}

std::string ReadChunk(const File& file, const Chunk& chunk, std::span<const Filter> filters,
                      uint64_t size, size_t element_size) {
  if (size / kMaxDeflateRatio > chunk.stored_size) ThrowDamaged("a chunk is too small");
  CheckUnpackedSize(size);
  std::string bytes = file.blob.Read(chunk.address, chunk.stored_size);
  for (size_t i = filters.size(); i-- > 0;) {
    if (chunk.skipped_filters >> i & 1) continue;
    if (filters[i] == kShuffle) bytes = Unshuffle(bytes, element_size);
    if (filters[i] == kFletcher32) RemoveChecksum(bytes);
    const uint64_t unpacked = size + 4 * std::count(filters.data(), &filters[i], kFletcher32);
    if (filters[i] == kLzf) bytes = Unlzf(bytes, unpacked);
    if (filters[i] == kGzip) {
      std::string inflated(unpacked, '\0');
      InflateZlib(bytes, std::as_writable_bytes(std::span(inflated)));
      bytes = std::move(inflated);
    }
  }
  if (bytes.size() != size) ThrowDamaged("a chunk has the wrong size");
  return bytes;
}

// Copies the part of a chunk that lies within `shape`, a row at a time.
void Place(std::string_view bytes, const Shape& chunk_shape, const Shape& start, const Shape& shape,
           size_t element_size, std::byte* out) {
  const int last = shape.size() - 1;
  const size_t row_size = chunk_shape[last] * element_size;
  const size_t kept = std::min(chunk_shape[last], shape[last] - start[last]) * element_size;
  for (size_t row = 0; row < bytes.size() / row_size; ++row) {
    int64_t offset = start[last];
    int64_t stride = shape[last];
    bool inside = true;
    auto rest = static_cast<int64_t>(row);
    for (int axis = last - 1; axis >= 0 && inside; --axis) {
      const int64_t index = start[axis] + rest % chunk_shape[axis];
      inside = index < shape[axis];
      if (inside) offset += index * stride;
      stride *= shape[axis];
      rest /= chunk_shape[axis];
    }
    if (inside) CopyBytes(&bytes[row * row_size], kept, out + offset * element_size);
  }
}

Blob Assemble(const File& file, const Header& header, const ElementType& type, const Shape& shape,
              const ChunkIndex& index) {
  const auto pipeline = header.Find(MessageType::kFilters);
  const std::vector<Filter> filters = pipeline ? ParseFilters(*pipeline) : std::vector<Filter>();
  const uint64_t size = StoredSize(type, shape);
  if (size / kMaxDeflateRatio > file.blob.size()) ThrowDamaged("a dataset is larger than the file");
  if (!filters.empty()) CheckUnpackedSize(size);
  const Tensor out = Tensor::Uninitialized(DType::kUInt8, {static_cast<int64_t>(size)});
  Walk walk(file);
  for (const Chunk& chunk : index.chunks) {
    walk.Visit(chunk.address, chunk.stored_size);
    Place(ReadChunk(file, chunk, filters, StoredSize(type, index.chunk_shape), type.size),
          index.chunk_shape, chunk.start, shape, type.size, out.bytes());
  }
  return Blob::Share(out);
}

std::string Require(const Header& header, MessageType type) {
  std::optional<std::string> message = header.Find(type);
  if (!message) Fail<FormatError>("it is not a dataset");
  return std::move(*message);
}

}  // namespace

Tensor ReadDataset(const File& file, const Header& header) {
  enum Layout { kCompact, kContiguous, kChunked };
  const std::string layout = Require(header, MessageType::kLayout);
  const ElementType type = ParseDatatype(Require(header, MessageType::kDatatype));
  const Dataspace space = ParseDataspace(file, Require(header, MessageType::kDataspace));
  const auto decode = [&](const Blob& stored) { return Decode(file, type, space.shape, stored); };
  const uint64_t size = StoredSize(type, space.shape);
  if (size == 0) return decode(Blob());

  ByteReader reader(layout, "an HDF5 layout");
  const int version = reader.Read<uint8_t>();
  if (version < 3 || version > 5) Fail<UnsupportedError>("HDF5 layout {} is not read", version);
  const int kind = reader.Read<uint8_t>();
  if (kind > kChunked || header.Find(MessageType::kExternalFiles)) {
    Fail<UnsupportedError>("its data is in another file, which is not read");
  }
  if (kind == kCompact) return decode(Blob::Borrow(reader.Take(reader.Read<uint16_t>())));
  if (kind == kChunked) {
    const ChunkIndex index = ReadChunkIndex(file, version, reader, type, space);
    return decode(Assemble(file, header, type, space.shape, index));
  }
  const uint64_t address = file.Address(reader);
  if (address == kNoAddress) Fail<FormatError>("its data was never written");
  if (file.Length(reader) != size) ThrowDamaged("a dataset's size does not match its shape");
  return decode(file.blob.Slice(address, size));
}

}  // namespace vivace::hdf5
