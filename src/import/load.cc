#include "import/load.h"

#include "base/blob.h"
#include "base/files.h"
#include "formats/folder.h"
#include "formats/zip.h"
#include "import/serialized.h"

namespace vivace {
namespace {

Source ReadFolder(const Folder& /*folder*/, const LoadOptions& /*options*/) {
  Fail<FormatError>("it holds no model");
}

Source ReadFile(const Blob& file, const LoadOptions& options) {
  if (file.size() == 0) Fail<FormatError>("it is empty");
  if (IsSerialized(file)) return Deserialize(file);
  if (IsZip(file)) return ReadFolder(Folder::OfZip(file), options);
  Fail<FormatError>("it is not a model in any format that vivace reads");
}

}  // namespace

Module LoadModule(const std::string& path, const LoadOptions& options) {
  if (IsDirectory(path)) {
    return ImportSource(ReadFolder(Folder::OfDirectory(path, options.mmap), options), options);
  }
  const Blob file = options.mmap ? Blob::MapFile(path) : Blob::OpenFile(path);
  return ImportSource(ReadFile(file, options), options);
}

Module LoadModuleFromBytes(std::string_view bytes, const LoadOptions& options) {
  return ImportSource(ReadFile(Blob::Borrow(bytes), options), options);
}

Module ImportSource(Source source, const LoadOptions& /*options*/) {
  Fail<UnsupportedError>("this version of vivace has no importer for {}", Quote(source.format));
}

}  // namespace vivace
