#include "formats/hdf5/members.h"

#include "base/fail.h"
#include "base/memory.h"
#include "formats/hdf5/btree.h"
#include "formats/hdf5/elements.h"
#include "formats/hdf5/fractal_heap.h"

namespace vivace::hdf5 {
namespace {

// The links or attributes of an object: those in its header, and those that an info message places
// in a heap. The two kinds of info message and of index differ only in these offsets.
struct Storage {
  MessageType compact;
  MessageType info;
  size_t counter_size;
  size_t id_offset;
};
constexpr Storage kLinks = {MessageType::kLink, MessageType::kLinkInfo, 8, 4};
constexpr Storage kAttributes = {MessageType::kAttribute, MessageType::kAttributeInfo, 2, 0};

std::vector<std::string> ReadMessages(const File& file, const Header& header, Storage storage) {
  std::vector<std::string> messages = header.All(storage.compact);
  const std::optional<std::string> info = header.Find(storage.info);
  if (!info) return messages;
  ByteReader reader(*info, "an HDF5 index");
  reader.Skip(1);
  if (reader.Read<uint8_t>() & 1) reader.Skip(storage.counter_size);
  const uint64_t heap_address = file.Address(reader);
  if (heap_address == kNoAddress) return messages;
  FractalHeap heap(file, heap_address);
  for (const std::string& record : ReadTree2(file, file.Address(reader))) {
    ByteReader fields(record, "an HDF5 index");
    fields.Skip(storage.id_offset);
    messages.push_back(heap.Take(fields.Take(fields.remaining())));
  }
  return messages;
}

void AddLink(const File& file, std::string_view message, Links& links) {
  ByteReader reader(message, "an HDF5 link");
  reader.Skip(1);
  const auto flags = reader.Read<uint8_t>();
  const bool hard = !(flags & 0x08) || reader.Read<uint8_t>() == 0;
  if (flags & 0x04) reader.Skip(8);  // Creation order.
  if (flags & 0x10) reader.Skip(1);  // Character set.
  const std::string name(reader.Take(reader.ReadUnsigned(1 << (flags & 3))));
  links[name] = hard ? file.Address(reader) : kNoAddress;
}

std::string ReadLocalHeap(const File& file, uint64_t address) {
  const std::string head =
      file.Block(address, "HEAP", 4 + 2 * file.length_size + file.address_size);
  ByteReader reader(head, "an HDF5 heap");
  reader.Skip(4);
  const uint64_t size = file.Length(reader);
  file.Length(reader);  // The free list.
  return file.blob.Read(file.Address(reader), size);
}

void AddSymbolTable(const File& file, std::string_view message, Links& links) {
  constexpr std::string_view kWhat = "an HDF5 group";
  ByteReader fields(message, kWhat);
  const uint64_t tree = file.Address(fields);
  const std::string heap = ReadLocalHeap(file, file.Address(fields));
  ByteReader names(heap, kWhat);
  Walk walk(file);
  Walk walk_of_names(file);
  for (const TreeEntry& leaf : ReadTree1(file, tree, file.length_size)) {
    const std::string head = file.Block(leaf.address, "SNOD", 4);
    const uint64_t count = ByteReader(std::string_view(head).substr(2), kWhat).Read<uint16_t>();
    const uint64_t size = count * (file.length_size + file.address_size + 24);
    walk.Visit(leaf.address, size);
    const std::string entries = file.blob.Read(leaf.address + 8, size);
    for (ByteReader reader(entries, kWhat); !reader.done(); reader.Skip(24)) {
      names.Seek(file.Length(reader));
      const std::string name(names.ReadCString());
      walk_of_names.Visit(names.position(), name.size());
      links[name] = file.Address(reader);
    }
  }
}

}  // namespace

Links ReadLinks(const File& file, const Header& header) {
  Links links;
  if (const auto table = header.Find(MessageType::kSymbolTable))
    AddSymbolTable(file, *table, links);
  for (const std::string& link : ReadMessages(file, header, kLinks)) AddLink(file, link, links);
  return links;
}

std::optional<Tensor> ReadAttribute(const File& file, const Header& header, std::string_view name) {
  for (const std::string& message : ReadMessages(file, header, kAttributes)) {
    ByteReader reader(message, "an HDF5 attribute");
    const auto version = reader.Read<uint8_t>();
    const bool shares_parts = reader.Read<uint8_t>() != 0 && version > 1;
    const auto name_size = reader.Read<uint16_t>();
    const auto type_size = reader.Read<uint16_t>();
    const auto space_size = reader.Read<uint16_t>();
    if (version >= 3) reader.Skip(1);  // Character set.
    const auto take = [&](size_t size) {
      return reader.Take(version == 1 ? RoundUp<size_t>(size, 8) : size);
    };
    if (ByteReader(take(name_size), "an HDF5 attribute").ReadCString() != name) continue;
    if (shares_parts) Fail<UnsupportedError>("shared HDF5 types are not read");
    const ElementType type = ParseDatatype(take(type_size));
    const Shape shape = ParseDataspace(file, take(space_size)).shape;
    return Decode(file, type, shape, Blob::Borrow(reader.Take(reader.remaining())));
  }
  return std::nullopt;
}

}  // namespace vivace::hdf5
