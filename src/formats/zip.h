#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/blob.h"

namespace vivace {

// Whether `blob` starts as a zip archive does.
bool IsZip(const Blob& blob);

// A zip archive, with or without the 64-bit extensions. Only its directory is held in memory.
class Zip {
 public:
  struct Member {
    uint16_t flags = 0;
    uint16_t method = 0;
    uint32_t crc = 0;
    uint64_t stored_size = 0;
    uint64_t size = 0;
    uint64_t header_offset = 0;
  };

  explicit Zip(Blob archive);  // Throws FormatError.

  // The files by name. A backslash in a name has become a slash.
  const std::map<std::string, Member>& members() const { return members_; }

  // The contents of a member, after checking its CRC. A stored member is a slice of the archive,
  // and a deflated one is in memory. Throws UnsupportedError for any other kind.
  Blob Open(const std::string& name) const;

 private:
  Blob Extract(const Member& member) const;

  Blob archive_;
  std::map<std::string, Member> members_;
};

}  // namespace vivace
