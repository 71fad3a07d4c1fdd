#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/hdf5/file.h"

namespace vivace::hdf5 {

enum class MessageType : uint16_t {
  kDataspace = 0x01,
  kLinkInfo = 0x02,
  kDatatype = 0x03,
  kLink = 0x06,
  kExternalFiles = 0x07,
  kLayout = 0x08,
  kFilters = 0x0b,
  kAttribute = 0x0c,
  kContinuation = 0x10,
  kSymbolTable = 0x11,
  kAttributeInfo = 0x15,
};

// An object header of version 1 or 2: the messages that describe a group or a dataset.
class Header {
 public:
  Header(const File& file, uint64_t address);

  // The bodies of the messages of one type, and of the first such.
  std::vector<std::string> All(MessageType type) const;
  std::optional<std::string> Find(MessageType type) const;

 private:
  struct Message {
    MessageType type;
    uint8_t flags;
    std::string body;
  };

  std::string ReadFirstBlock(const File& file, uint64_t address);
  void AddMessages(std::string_view block);

  int version_ = 1;
  bool has_creation_order_ = false;
  std::vector<Message> messages_;
};

}  // namespace vivace::hdf5
