// The replies of an object store.

#include <filesystem>
#include <stdexcept>

#include "fuzz/targets.h"
#include "server/store/listing.h"

namespace vivace::fuzz {
namespace {

std::vector<std::string> ListingSeeds() {
  return {
      "<?xml version=\"1.0\"?><ListBucketResult><IsTruncated>true</IsTruncated>"
      "<NextContinuationToken>a+b=</NextContinuationToken><Contents><Key>1/./a &amp; b</Key>"
      "<Size>12</Size><ETag>&quot;ab&quot;</ETag></Contents><Contents><Key>1/a..b</Key></Contents>"
      "<CommonPrefixes><Prefix>m/2/</Prefix></CommonPrefixes></ListBucketResult>"};
}

void RunListing(std::string_view bytes) {
  server::XmlText(bytes, "/Error/Code");
  const server::Listing listing = server::ParseListing(bytes);
  for (const server::StoredObject& object : listing.objects) {
    const std::string path = (std::filesystem::path("/folder") / object.key).lexically_normal();
    if (server::StaysInFolder(object.key) && !path.starts_with("/folder/"))
      throw std::logic_error("a key leads out of its folder");
  }
}

}  // namespace

Target ListingTarget() { return {"listing", ListingSeeds, MutateBinary, RunListing}; }

}  // namespace vivace::fuzz
