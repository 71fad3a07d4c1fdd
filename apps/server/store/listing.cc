#include "server/store/listing.h"

#include <pugixml.hpp>

#include "base/fail.h"
#include "text/split.h"

namespace vivace::server {

Listing ParseListing(std::string_view xml) {
  pugi::xml_document document;
  const bool parsed = document.load_buffer(xml.data(), xml.size());
  const pugi::xml_node root = document.child("ListBucketResult");
  if (!parsed || !root) Fail<FormatError>("the store's reply is not a listing: {}", Quote(xml));
  Listing listing;
  for (const pugi::xml_node object : root.children("Contents")) {
    listing.objects.push_back({object.child_value("Key"), object.child("Size").text().as_ullong(),
                               object.child_value("ETag")});
  }
  for (const pugi::xml_node folder : root.children("CommonPrefixes"))
    listing.folders.emplace_back(folder.child_value("Prefix"));
  if (root.child("IsTruncated").text().as_bool()) {
    listing.next_page = root.child_value("NextContinuationToken");
    if (listing.next_page.empty()) Fail<FormatError>("the store's listing names no next page");
  }
  return listing;
}

std::string XmlText(std::string_view xml, const char* path) {
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size());
  return document.select_node(path).node().child_value();
}

bool StaysInFolder(std::string_view name) {
  bool stays = name.find('\0') == std::string_view::npos;
  ForEachPiece(name, "/", -1, [&](std::string_view part) {
    stays = stays && !part.empty() && part != "." && part != "..";
  });
  return stays;
}

}  // namespace vivace::server
