#include "formats/hdf5/btree.h"

#include <bit>

namespace vivace::hdf5 {
namespace {

constexpr std::string_view kWhat = "an HDF5 B-tree";

// A pointer to a child holds its address, its count of records and, above the lowest inner level,
// the count in its whole subtree. The counts are as wide as their largest possible values need.
struct PointerLayout {
  PointerLayout(const File& file, uint64_t node_size, uint64_t record_size, int depth) {
    constexpr uint64_t kOverhead = 10;  // Signature, version, type and checksum.
    uint64_t most_in_subtree = (node_size - kOverhead) / record_size;
    count_size = FieldSize(most_in_subtree);
    total_size = {0, 0};
    for (int level = 1; level < depth; ++level) {
      const uint64_t pointer = file.address_size + count_size + total_size[level];
      const uint64_t most = (node_size - kOverhead - pointer) / (record_size + pointer);
      most_in_subtree = (most + 1) * most_in_subtree + most;
      total_size.push_back(FieldSize(most_in_subtree));
    }
  }

  size_t count_size;
  std::vector<size_t> total_size;  // By the level of the node that holds the pointer.
};

}  // namespace

size_t FieldSize(uint64_t most) { return (std::bit_width(most | 1) + 7) / 8; }

std::vector<TreeEntry> ReadTree1(const File& file, uint64_t address, size_t key_size) {
  std::vector<TreeEntry> leaves;
  Walk walk(file);
  for (std::vector<uint64_t> pending = {address}; !pending.empty();) {
    const uint64_t node = pending.back();
    pending.pop_back();
    const std::string head = file.Block(node, "TREE", 4);
    ByteReader fields(head, kWhat);
    fields.Skip(1);  // The kind of tree.
    const auto level = fields.Read<uint8_t>();
    const uint64_t size = fields.Read<uint16_t>() * (key_size + file.address_size);
    walk.Visit(node, size);
    const std::string entries = file.blob.Read(node + 8 + 2 * file.address_size, size);
    for (ByteReader reader(entries, kWhat); !reader.done();) {
      const std::string_view key = reader.Take(key_size);
      const uint64_t child = file.Address(reader);
      if (level > 0) {
        pending.push_back(child);
      } else {
        leaves.push_back({std::string(key), child});
      }
    }
  }
  return leaves;
}

std::vector<std::string> ReadTree2(const File& file, uint64_t address) {
  const std::string head =
      file.CheckedBlock(address, "BTHD", 14 + file.address_size + file.length_size);
  ByteReader fields(head, kWhat);
  fields.Skip(2);  // Version and type.
  const uint64_t node_size = fields.Read<uint32_t>();
  const uint64_t record_size = fields.Read<uint16_t>();
  const int depth = fields.Read<uint16_t>();
  fields.Skip(2);  // When to split and to merge.
  if (record_size == 0) ThrowDamaged("a B-tree has empty records");
  const PointerLayout layout(file, node_size, record_size, depth);

  struct Node {
    uint64_t address;
    uint64_t count;
    int level;
  };
  std::vector<Node> pending = {{file.Address(fields), fields.Read<uint16_t>(), depth}};
  if (pending[0].address == kNoAddress) return {};
  std::vector<std::string> records;
  for (Walk walk(file); !pending.empty();) {
    const Node node = pending.back();
    pending.pop_back();
    const size_t total_size = layout.total_size[node.level];
    const uint64_t children = node.level > 0 ? node.count + 1 : 0;
    const uint64_t size = 2 + node.count * record_size +
                          children * (file.address_size + layout.count_size + total_size);
    walk.Visit(node.address, size);
    const std::string body = file.CheckedBlock(node.address, children ? "BTIN" : "BTLF", size);
    ByteReader reader(body, kWhat);
    reader.Skip(2);
    for (uint64_t i = 0; i < node.count; ++i) records.emplace_back(reader.Take(record_size));
    for (uint64_t i = 0; i < children; ++i) {
      pending.push_back(
          {file.Address(reader), reader.ReadUnsigned(layout.count_size), node.level - 1});
      reader.Skip(total_size);
    }
  }
  return records;
}

}  // namespace vivace::hdf5
