#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace vivace::server {

struct StoredObject {
  std::string key;
  uint64_t size = 0;
  std::string etag;  // With its quotes.
};

// A reply to ListObjectsV2, which both S3 and Cloud Storage give.
struct Listing {
  std::vector<StoredObject> objects;
  std::vector<std::string> folders;  // With the slash at their end.
  std::string next_page;             // Empty on the last.
};

// Throws FormatError, also for a reply that is cut short, which would read as a shorter list.
Listing ParseListing(std::string_view xml);

// The text at an XPath in a reply, or nothing.
std::string XmlText(std::string_view xml, const char* path);

// Whether a key, less its version's prefix, names a file within the folder that it is copied to.
bool StaysInFolder(std::string_view name);

}  // namespace vivace::server
