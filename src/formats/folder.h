#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/blob.h"

namespace vivace {

class Zip;

// A tree of files in a directory or a zip archive. Names are relative and parted by slashes. One
// that would leave the tree, such as "../x" or "/x", names nothing. Symbolic links are followed, as
// model caches are built of them. Copies are cheap.
class Folder {
 public:
  // With `map`, files are opened by Blob::MapFile.
  static Folder OfDirectory(std::string path, bool map = false);
  static Folder OfZip(Blob archive);  // Throws FormatError.

  bool maps() const { return map_; }

  bool Has(std::string_view file) const;
  Blob Open(std::string_view file) const;  // Throws FormatError if there is none.

  // For a file that may hold anything, so that a link could make a model give away any other. It
  // must really lie within the model's folder, or, as in a cache, beside where the file that
  // Holding found really lies. Otherwise this throws FormatError.
  Blob OpenAsset(std::string_view file) const;

  // The sorted names of the files and folders directly in this one. Empty if it does not exist.
  std::vector<std::string> List() const;
  // A folder within this one, which need not exist.
  Folder Sub(std::string_view name) const;

  // The paths, each ending in a slash, of the folders nearest the top that hold `file`. Just "" if
  // this one does. An archive is searched throughout, and a directory one level down.
  std::vector<std::string> Holders(std::string_view file) const;
  // That folder, if there is just one, as when someone has zipped a model's folder and not its
  // contents.
  std::optional<Folder> Holding(std::string_view file) const;

 private:
  Folder() = default;

  std::shared_ptr<const Zip> zip_;
  std::string prefix_;     // Of every path: empty at the top of an archive, else ending in a slash.
  std::string home_;       // The prefix of the model's folder.
  std::string main_file_;  // The path of what Holding found.
  bool map_ = false;
};

}  // namespace vivace
