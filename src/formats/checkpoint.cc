#include "formats/checkpoint.h"

#include <algorithm>
#include <bit>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "base/memory.h"
#include "formats/checksum.h"
#include "formats/crc32c.h"
#include "formats/sorted_table.h"
#include "formats/tensor_proto.h"

namespace vivace {
namespace {

// The fields of BundleHeaderProto, BundleEntryProto and TensorSliceProto.
enum { kShardCount = 1, kBigEndian = 2 };
enum { kDType = 1, kShape = 2, kShard = 3, kOffset = 4, kSize = 5, kCrc = 6, kSlices = 7 };
enum { kExtent = 1, kStart = 1, kLength = 2 };

Shape ShapeOfEntry(Proto entry) { return ShapeOfProto(entry.Message(kShape)).value_or(Shape()); }

// A number in the code whose bytes sort as the numbers do: a 1 bit for each byte, then its bits.
void AppendOrdered(std::string& key, int64_t number) {
  const int size =
      static_cast<int>(std::bit_width<uint64_t>(number < 0 ? ~number : number)) / 7 + 1;
  for (int i = 0; i < size; ++i) {
    const int ones = std::clamp(size - 8 * i, 0, 8);
    key += static_cast<char>((number >> std::min(8 * (size - 1 - i), 63)) ^ (0xff00 >> ones));
  }
}

std::string SliceKey(std::string_view name, const std::vector<Proto>& extents) {
  std::string key(1, '\0');
  for (const char c : name) {
    key += c;
    if (c == '\0' || c == '\xff') key += static_cast<char>(~c);
  }
  key += {'\0', '\1'};
  if (!extents.empty()) key += '\1';
  key += static_cast<char>(extents.size());
  for (const Proto extent : extents) {
    AppendOrdered(key, extent.Int(kStart));
    AppendOrdered(key, extent.Has(kLength) ? extent.Int(kLength) : -1);
  }
  return key;
}

// The lengths as varints, a checksum of them, then the bytes.
Tensor ParseStrings(std::string_view bytes, const Shape& shape, uint32_t& crc) {
  ByteReader reader(bytes, "a tensor of strings");
  std::vector<uint32_t> lengths;
  for (int64_t count = ElementCount(shape); count > 0; --count) {
    lengths.push_back(static_cast<uint32_t>(reader.ReadVarint()));
  }
  crc = Crc32c({reinterpret_cast<const char*>(lengths.data()), lengths.size() * sizeof(uint32_t)});
  crc = Crc32c(bytes.substr(reader.position()), crc);
  reader.Skip(sizeof(uint32_t));
  std::vector<std::string_view> strings;
  strings.reserve(lengths.size());
  for (const uint32_t length : lengths) strings.push_back(reader.Take(length));
  return Tensor::Of<std::string_view>(shape, strings);
}

// Each piece is checked while it is still in the cache.
Tensor ReadInPieces(const Blob& stored, DType dtype, const Shape& shape, uint32_t& crc) {
  constexpr size_t kPiece = 192 << 10;
  const Blob bytes = stored.Slice(0, TensorView(dtype, shape, nullptr).byte_size());
  Tensor tensor = Tensor::Uninitialized(dtype, shape);
  for (size_t done = 0; done < bytes.size(); done += kPiece) {
    const size_t size = std::min<size_t>(kPiece, bytes.size() - done);
    bytes.ReadInto(done, size, tensor.bytes() + done);
    crc = Crc32c({reinterpret_cast<const char*>(tensor.bytes()) + done, size}, crc);
  }
  return tensor;
}

// Copies `part` into `whole`, with its first element at `corner`.
void Paste(const TensorView& part, const Shape& corner, const TensorView& whole) {
  if (part.size() == 0) return;
  const int64_t width = part.rank() > 0 ? part.dim(-1) : 1;
  const size_t element = SizeOf(part.dtype());
  for (int64_t first = 0; first < part.size(); first += width) {
    int64_t place = 0;
    int64_t stride = 1;
    int64_t rest = first;
    for (int axis = part.rank() - 1; axis >= 0; --axis) {
      place += (corner[axis] + rest % part.dim(axis)) * stride;
      rest /= part.dim(axis);
      stride *= whole.dim(axis);
    }
    CopyBytes(part.bytes() + first * element, width * element, whole.bytes() + place * element);
  }
}

}  // namespace

Checkpoint::Checkpoint(const Folder& folder, std::string prefix)
    : prefix_(std::move(prefix)), mapped_(folder.maps()) {
  const auto open = [&](const std::string& file) {
    if (!folder.Has(file)) Fail<FormatError>("{} is missing. Copy the whole folder.", file);
    return folder.Open(file);
  };
  const std::string index = open(prefix_ + ".index").ReadAll();
  try {
    entries_ = ReadSortedTable(index);
  } catch (const Error&) {
    RethrowWithContext(prefix_ + ".index");
  }
  const Proto header = Entry("", "");
  if (header.Int(kBigEndian) != 0) Fail<UnsupportedError>("its variables are big-endian");
  shard_count_ = header.Int(kShardCount);
  while (std::ssize(shards_) < shard_count_)
    shards_.push_back(open(ShardName(std::ssize(shards_))));

  for (const auto& [key, value] : entries_) {
    const Proto entry(value);
    if (key.empty() || entry.Has(kSlices)) continue;
    const auto shard = static_cast<uint64_t>(entry.Int(kShard));
    if (shard >= shards_.size()) Fail<FormatError>("{}.index names shard {}", prefix_, shard);
    const uint64_t end = static_cast<uint64_t>(entry.Int(kOffset)) + entry.Int(kSize);
    if (end > shards_[shard].size()) {
      Fail<FormatError>("{} is cut short: it has {} bytes, but {} ends at byte {}. Copy it again.",
                        ShardName(entry.Int(kShard)), shards_[shard].size(), Quote(key), end);
    }
  }
}

Tensor Checkpoint::Read(std::string_view name) const {
  const Proto entry = Entry(name, name);
  return entry.Has(kSlices) ? JoinSlices(entry, name) : ReadStored(entry, name);
}

Proto Checkpoint::Entry(std::string_view key, std::string_view name) const {
  const auto found = entries_.find(key);
  if (found == entries_.end()) Fail<FormatError>("{}.index lacks {}", prefix_, Quote(name));
  return Proto(found->second);
}

std::string Checkpoint::ShardName(int64_t shard) const {
  return fmt::format("{}.data-{:05}-of-{:05}", prefix_, shard, shard_count_);
}

Tensor Checkpoint::ReadStored(Proto entry, std::string_view name) const {
  const DType dtype = DTypeOfProto(entry.Int(kDType));
  const auto shard = static_cast<uint64_t>(entry.Int(kShard));
  if (shard >= shards_.size()) Fail<FormatError>("{}.index names shard {}", prefix_, shard);
  const Blob stored = shards_[shard].Slice(entry.Int(kOffset), entry.Int(kSize));
  Tensor tensor;
  uint32_t crc = 0;
  if (dtype == DType::kString) {
    tensor = ParseStrings(stored.ReadAll(), ShapeOfEntry(entry), crc);
  } else if (!mapped_ && IsFloat(dtype)) {
    tensor = ReadInPieces(stored, dtype, ShapeOfEntry(entry), crc);
  } else {
    tensor = stored.ReadTensor(0, dtype, ShapeOfEntry(entry));
    crc = Crc32c({reinterpret_cast<const char*>(tensor.bytes()), tensor.byte_size()});
  }
  if (!ChecksumsMatch(MaskedCrc(crc), entry.Fixed32(kCrc))) {
    Fail<FormatError>("{} is damaged: the checksum of {} does not match",
                      ShardName(entry.Int(kShard)), Quote(name));
  }
  return tensor;
}

Tensor Checkpoint::JoinSlices(Proto entry, std::string_view name) const {
  const DType dtype = DTypeOfProto(entry.Int(kDType));
  const Shape shape = ShapeOfEntry(entry);
  std::map<std::string, std::pair<Tensor, Shape>> parts;
  int64_t count = 0;
  for (const Proto slice : entry.Messages(kSlices)) {
    const std::vector<Proto> extents = slice.Messages(kExtent);
    const std::string key = SliceKey(name, extents);
    const Tensor part = ReadStored(Entry(key, name), name);
    Shape corner;
    for (const Proto extent : extents) corner.push_back(extent.Int(kStart));
    bool fits =
        part.dtype() == dtype && part.rank() == shape.size() && corner.size() == part.rank();
    for (int axis = 0; fits && axis < shape.size(); ++axis) {
      fits = corner[axis] >= 0 && corner[axis] <= shape[axis] - part.dim(axis);
    }
    if (!fits || !parts.try_emplace(key, part, corner).second) {
      Fail<FormatError>("a slice of {} in {}.index does not fit it", Quote(name), prefix_);
    }
    count += part.size();
  }
  if (count != ElementCount(shape)) {
    Fail<FormatError>("the slices of {} in {}.index do not cover it", Quote(name), prefix_);
  }
  const Tensor whole = Tensor::Zeros(dtype, shape);
  for (const auto& [key, part] : parts) Paste(part.first, part.second, whole);
  return dtype == DType::kString ? Tensor::CopyOf(whole) : whole;
}

}  // namespace vivace
