#include "formats/hdf5/header.h"

#include "base/fail.h"

namespace vivace::hdf5 {

Header::Header(const File& file, uint64_t address) {
  AddMessages(ReadFirstBlock(file, address));
  Walk walk(file);
  for (size_t i = 0; i < messages_.size(); ++i) {  // The list grows on the way.
    if (messages_[i].type != MessageType::kContinuation) continue;
    ByteReader reader(messages_[i].body, "an HDF5 object header");
    const uint64_t next = file.Address(reader);
    const uint64_t size = file.Length(reader);
    walk.Visit(next, size);
    AddMessages(version_ == 1 ? file.blob.Read(next, size)
                              : file.CheckedBlock(next, "OCHK", size - 8));
  }
}

std::string Header::ReadFirstBlock(const File& file, uint64_t address) {
  const std::string head = file.blob.Slice(address, file.blob.size() - address).Head(40);
  ByteReader reader(head, "an HDF5 object header");
  if (!head.starts_with("OHDR")) {
    if (reader.Read<uint8_t>() != 1) ThrowDamaged(fmt::format("no object is at byte {}", address));
    reader.Seek(8);
    return file.blob.Read(address + 16, reader.Read<uint32_t>());
  }
  version_ = 2;
  reader.Seek(5);
  const auto flags = reader.Read<uint8_t>();
  has_creation_order_ = flags & 0x04;
  if (flags & 0x20) reader.Skip(16);  // Times.
  if (flags & 0x10) reader.Skip(4);   // When attributes become dense.
  const uint64_t size = reader.ReadUnsigned(1 << (flags & 3));
  if (size > file.blob.size()) ThrowDamaged("an object header is larger than the file");
  const size_t prefix = reader.position() - 4;
  return file.CheckedBlock(address, "OHDR", prefix + size).substr(prefix);
}

void Header::AddMessages(std::string_view block) {
  const size_t padding = version_ == 1 ? 3 : has_creation_order_ ? 2 : 0;
  const size_t type_size = version_ == 1 ? 2 : 1;
  for (ByteReader reader(block, "an HDF5 object header");
       reader.remaining() >= type_size + 3 + padding;) {
    const auto type = static_cast<MessageType>(reader.ReadUnsigned(type_size));
    const auto size = reader.Read<uint16_t>();
    const auto flags = reader.Read<uint8_t>();
    reader.Skip(padding);
    messages_.push_back({type, flags, std::string(reader.Take(size))});
  }
}

std::vector<std::string> Header::All(MessageType type) const {
  constexpr uint8_t kShared = 0x02;
  std::vector<std::string> bodies;
  for (const Message& message : messages_) {
    if (message.type != type) continue;
    if (message.flags & kShared) Fail<UnsupportedError>("shared HDF5 messages are not read");
    bodies.push_back(message.body);
  }
  return bodies;
}

std::optional<std::string> Header::Find(MessageType type) const {
  std::vector<std::string> bodies = All(type);
  if (bodies.empty()) return std::nullopt;
  return std::move(bodies.front());
}

}  // namespace vivace::hdf5
