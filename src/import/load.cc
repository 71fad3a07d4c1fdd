#include "import/load.h"

#include "base/blob.h"
#include "base/files.h"
#include "formats/folder.h"
#include "formats/hdf5/object.h"
#include "formats/zip.h"
#include "import/keras/import.h"
#include "import/serialized.h"
#include "import/tflite/import.h"

namespace vivace {
namespace {

Blob Open(const std::string& path, const LoadOptions& options) {
  return options.mmap ? Blob::MapFile(path) : Blob::OpenFile(path);
}

bool IsJsonObject(const Blob& file) {
  const std::string head = file.Head(256);
  const size_t start = head.find_first_not_of(" \t\r\n\xef\xbb\xbf");  // And a byte order mark.
  return start != std::string::npos && head[start] == '{';
}

Source ReadArchitecture(const Blob& file, const LoadOptions& options) {
  if (options.weights.empty()) {
    Fail<FormatError>("a JSON file holds an architecture at most. Pass its weights=... as well");
  }
  return ReadKeras(file.ReadAll(), Open(options.weights, options));
}

Source ReadFolder(const Folder& folder, const LoadOptions& /*options*/) {
  if (const auto archive = folder.Holding("config.json")) return ReadKeras(*archive);
  Fail<FormatError>("it holds no model");
}

Source ReadFile(const Blob& file, const LoadOptions& options) {
  if (file.size() == 0) Fail<FormatError>("it is empty");
  if (!options.weights.empty() && !IsJsonObject(file)) {
    Fail<FormatError>("weights=... goes with an architecture in JSON, which this is not");
  }
  if (IsSerialized(file)) return Deserialize(file);
  if (tflite::IsTflite(file)) return tflite::ReadSource(file);
  if (IsZip(file)) return ReadFolder(Folder::OfZip(file), options);
  if (hdf5::IsHdf5(file)) return ReadKeras(file);
  if (IsJsonObject(file)) return ReadArchitecture(file, options);
  Fail<FormatError>("it is not a model in any format that vivace reads");
}

}  // namespace

Module LoadModule(const std::string& path, const LoadOptions& options) {
  if (IsDirectory(path)) {
    return ImportSource(ReadFolder(Folder::OfDirectory(path, options.mmap), options), options);
  }
  return ImportSource(ReadFile(Open(path, options), options), options);
}

Module LoadModuleFromBytes(std::string_view bytes, const LoadOptions& options) {
  return ImportSource(ReadFile(Blob::Borrow(bytes), options), options);
}

Module ImportSource(Source source, const LoadOptions& options) {
  if (source.format == "keras") {
    return ImportKeras(std::move(source),
                       options.custom_layers ? *options.custom_layers : CustomLayers());
  }
  if (source.format == tflite::kFormat) return tflite::Import(std::move(source));
  Fail<UnsupportedError>("this version of vivace has no importer for {}", Quote(source.format));
}

}  // namespace vivace
