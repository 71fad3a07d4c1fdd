#include "import/load.h"

#include "base/blob.h"
#include "base/files.h"
#include "formats/folder.h"
#include "formats/hdf5/object.h"
#include "formats/zip.h"
#include "import/keras/import.h"
#include "import/serialized.h"
#include "import/tensorflow/import.h"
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

Folder FolderAround(const std::string& path, const LoadOptions& options) {
  const size_t slash = path.rfind('/');
  return Folder::OfDirectory(slash == std::string::npos ? "." : path.substr(0, slash + 1),
                             options.mmap);
}

Source ReadArchitecture(const Blob& file, const LoadOptions& options) {
  if (options.weights.empty()) {
    Fail<FormatError>("a JSON file holds an architecture at most. Pass its weights=... as well");
  }
  const Blob weights = Open(options.weights, options);
  if (!IsJsonObject(weights)) return ReadKeras(file.ReadAll(), {weights});
  return ReadKeras(file.ReadAll(),
                   OpenKerasShards(weights, FolderAround(options.weights, options)));
}

std::optional<Source> KerasIn(const Folder& folder) {
  const auto archive = folder.Holding("config.json");
  if (!archive || folder.Holding(kSavedModelFile)) return std::nullopt;
  return ReadKeras(*archive);
}

std::optional<Source> KerasIn(const Blob& file, const LoadOptions& options) {
  if (IsZip(file)) return KerasIn(Folder::OfZip(file));
  if (hdf5::IsHdf5(file)) return ReadKeras(file);
  if (IsJsonObject(file)) return ReadArchitecture(file, options);
  return std::nullopt;
}

void RefuseOutputs(const LoadOptions& options) {
  if (!options.outputs.empty())
    Fail<FormatError>("outputs=... goes with a frozen graph or a Keras file, which this is not");
}

Module LoadFolder(const Folder& folder, const LoadOptions& options) {
  if (const auto saved = folder.Holding(kSavedModelFile)) {
    RefuseOutputs(options);
    return ImportSavedModel(saved->Open(kSavedModelFile), saved, options.any_shapes);
  }
  if (auto source = KerasIn(folder)) return ImportSource(*std::move(source), options);
  for (const std::string_view file : {kSavedModelFile, std::string_view("config.json")}) {
    if (const std::vector<std::string> holders = folder.Holders(file); holders.size() > 1) {
      Fail<FormatError>("it holds {} models, such as {} and {}. Load the folder of one.",
                        holders.size(), Quote(holders[0]), Quote(holders[1]));
    }
  }
  if (folder.Holding("saved_model.pbtxt")) {
    Fail<UnsupportedError>("its graph is in text form. Save it with as_text=False.");
  }
  if (folder.Holding("variables/variables.index") || folder.Holding("keras_metadata.pb")) {
    Fail<FormatError>("{} is missing. Copy the whole folder.", kSavedModelFile);
  }
  Fail<FormatError>("it holds no model: neither {} nor config.json", kSavedModelFile);
}

Module LoadFile(const Blob& file, const std::optional<Folder>& around, const LoadOptions& options) {
  if (file.size() == 0) Fail<FormatError>("it is empty");
  if (!options.weights.empty() && !IsJsonObject(file)) {
    Fail<FormatError>("weights=... goes with an architecture in JSON, which this is not");
  }
  if (IsSerialized(file)) return ImportSource(Deserialize(file), options);
  if (tflite::IsTflite(file)) return ImportSource(tflite::ReadSource(file), options);
  if (IsZip(file)) return LoadFolder(Folder::OfZip(file), options);
  if (IsGraphDef(file)) return ImportGraphDef(file, options.outputs);
  if (auto source = KerasIn(file, options)) return ImportSource(*std::move(source), options);
  if (IsSavedModel(file)) {
    RefuseOutputs(options);
    return ImportSavedModel(file, around, options.any_shapes);
  }
  Fail<FormatError>("it is not a model in any format that vivace reads");
}

}  // namespace

Module LoadModule(const std::string& path, const LoadOptions& options) {
  if (IsDirectory(path)) return LoadFolder(Folder::OfDirectory(path, options.mmap), options);
  return LoadFile(Open(path, options), FolderAround(path, options), options);
}

Module LoadModuleFromBytes(std::string_view bytes, const LoadOptions& options) {
  return LoadFile(Blob::Borrow(bytes), std::nullopt, options);
}

std::optional<Source> ReadKerasSource(const std::string& path, const LoadOptions& options) {
  if (IsDirectory(path)) return KerasIn(Folder::OfDirectory(path, options.mmap));
  return KerasIn(Open(path, options), options);
}

std::optional<Source> ReadKerasSourceFromBytes(std::string_view bytes, const LoadOptions& options) {
  return KerasIn(Blob::Borrow(bytes), options);
}

Module ImportSource(Source source, const LoadOptions& options) {
  if (source.format == "keras") {
    if (!options.outputs.empty()) FetchKerasLayers(source, options.outputs);
    return ImportKeras(std::move(source),
                       options.custom_layers ? *options.custom_layers : CustomLayers());
  }
  RefuseOutputs(options);
  if (source.format == "tensorflow") return ImportTensorFlow(std::move(source), options.any_shapes);
  if (source.format == tflite::kFormat) return tflite::Import(std::move(source));
  Fail<UnsupportedError>("this version of vivace has no importer for {}", Quote(source.format));
}

}  // namespace vivace
