#include "import/load.h"

#include "base/blob.h"
#include "base/files.h"
#include "formats/folder.h"
#include "formats/hdf5/object.h"
#include "formats/zip.h"
#include "import/keras/import.h"
#include "import/serialized.h"
#include "import/tensorflow/import.h"
#include "import/tfjs/import.h"
#include "import/tflite/import.h"

namespace vivace {
namespace {

constexpr std::string_view kTextModelFile = "saved_model.pbtxt";
constexpr std::string_view kMetaEnding = ".meta";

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

// Where a file lies, if it is not just bytes.
struct Place {
  std::optional<Folder> folder;
  std::string name;
};

Place PlaceOf(const std::string& path, const LoadOptions& options) {
  return {FolderAround(path, options), path.substr(path.rfind('/') + 1)};
}

Source ReadArchitecture(const Blob& file, const LoadOptions& options) {
  const Blob weights = Open(options.weights, options);
  if (!IsJsonObject(weights)) return ReadKeras(file.ReadAll(), {weights});
  return ReadKeras(file.ReadAll(),
                   OpenKerasShards(weights, FolderAround(options.weights, options)));
}

// A Keras or a TensorFlow.js model.
std::optional<Source> DescribedIn(const Folder& folder) {
  if (folder.Holding(kSavedModelFile)) return std::nullopt;
  if (const auto holder = folder.Holding(tfjs::kModelFile)) {
    const Json file = Json::Parse(holder->Open(tfjs::kModelFile).ReadAll());
    if (tfjs::IsModel(file)) return tfjs::ReadSource(file, holder);
  }
  const auto archive = folder.Holding("config.json");
  return archive ? std::optional(ReadKeras(*archive)) : std::nullopt;
}

std::optional<Source> DescribedIn(const Blob& file, const Place& place,
                                  const LoadOptions& options) {
  if (IsZip(file)) return DescribedIn(Folder::OfZip(file));
  if (hdf5::IsHdf5(file)) return ReadKeras(file);
  if (!IsJsonObject(file)) return std::nullopt;
  if (!options.weights.empty()) return ReadArchitecture(file, options);
  const Json json = Json::Parse(file.ReadAll());
  if (tfjs::IsModel(json))
    return tfjs::ReadSource(json, place.folder ? place.folder->Holding(place.name) : std::nullopt);
  Fail<FormatError>("a JSON file holds an architecture at most. Pass its weights=... as well");
}

std::optional<Source> IfKeras(std::optional<Source> source) {
  return source && source->format == "keras" ? std::move(source) : std::nullopt;
}

void RefuseInputs(const LoadOptions& options) {
  if (!options.inputs.empty())
    Fail<FormatError>("inputs=... goes with a frozen graph, which this is not");
}

void RefuseOutputs(const LoadOptions& options) {
  RefuseInputs(options);
  if (!options.outputs.empty())
    Fail<FormatError>("outputs=... goes with a frozen graph or a Keras file, which this is not");
}

Module LoadFile(const Blob& file, const Place& place, const LoadOptions& options);

Module LoadFolder(const Folder& folder, const LoadOptions& options) {
  if (const auto saved = folder.Holding(kSavedModelFile)) {
    RefuseOutputs(options);
    return ImportSavedModel(saved->Open(kSavedModelFile), saved, options.any_shapes);
  }
  if (auto source = DescribedIn(folder)) return ImportSource(*std::move(source), options);
  for (const std::string_view file :
       {kSavedModelFile, std::string_view("config.json"), tfjs::kModelFile}) {
    if (const std::vector<std::string> holders = folder.Holders(file); holders.size() > 1) {
      Fail<FormatError>("it holds {} models, such as {} and {}. Load the folder of one.",
                        holders.size(), Quote(holders[0]), Quote(holders[1]));
    }
  }
  if (const auto saved = folder.Holding(kTextModelFile)) {
    const std::optional<Blob> encoded = EncodeTextGraph(saved->Open(kTextModelFile));
    if (!encoded) Fail<FormatError>("{} is not a SavedModel", kTextModelFile);
    return LoadFile(*encoded, {saved}, options);
  }
  if (folder.Holding("variables/variables.index") || folder.Holding("keras_metadata.pb")) {
    Fail<FormatError>("{} is missing. Copy the whole folder.", kSavedModelFile);
  }
  std::vector<std::string> graphs = folder.List();
  std::erase_if(graphs, [](const std::string& name) { return !name.ends_with(kMetaEnding); });
  if (graphs.size() == 1 && IsMetaGraph(folder.Open(graphs[0])))
    return LoadFile(folder.Open(graphs[0]), {folder, graphs[0]}, options);
  if (graphs.size() > 1)
    Fail<FormatError>("it holds {} checkpoints. Load one, such as {}.", graphs.size(),
                      Quote(graphs.back()));
  Fail<FormatError>("it holds no model: neither {} nor config.json", kSavedModelFile);
}

Module LoadFile(const Blob& file, const Place& place, const LoadOptions& options) {
  if (file.size() == 0) Fail<FormatError>("it is empty");
  if (!options.weights.empty() && !IsJsonObject(file)) {
    Fail<FormatError>("weights=... goes with an architecture in JSON, which this is not");
  }
  if (IsSerialized(file)) return ImportSource(Deserialize(file), options);
  if (tflite::IsTflite(file)) return ImportSource(tflite::ReadSource(file), options);
  if (IsZip(file)) return LoadFolder(Folder::OfZip(file), options);
  if (const std::optional<Blob> encoded = EncodeTextGraph(file)) {
    if (!IsSavedModel(*encoded)) return ImportTensorFlow(ReadGraphDef(*encoded, options), false);
    return LoadFile(*encoded, place, options);
  }
  if (IsGraphDef(file)) return ImportTensorFlow(ReadGraphDef(file, options), false);
  if (auto source = DescribedIn(file, place, options))
    return ImportSource(*std::move(source), options);
  if (IsSavedModel(file)) {
    RefuseOutputs(options);
    return ImportSavedModel(file, place.folder, options.any_shapes);
  }
  if (IsMetaGraph(file) && place.folder && place.name.ends_with(kMetaEnding)) {
    return ImportCheckpoint(file, *place.folder,
                            place.name.substr(0, place.name.size() - kMetaEnding.size()), options);
  }
  Fail<FormatError>("it is not a model in any format that vivace reads");
}

}  // namespace

Module LoadModule(const std::string& path, const LoadOptions& options) {
  if (IsDirectory(path)) return LoadFolder(Folder::OfDirectory(path, options.mmap), options);
  const Place place = PlaceOf(path, options);
  // TensorFlow names a checkpoint by what its files start with.
  if (const std::string ending(kMetaEnding);
      !place.folder->Has(place.name) && place.folder->Has(place.name + ending)) {
    return LoadModule(path + ending, options);
  }
  return LoadFile(Open(path, options), place, options);
}

Module LoadModuleFromBytes(std::string_view bytes, const LoadOptions& options) {
  return LoadFile(Blob::Borrow(bytes), {}, options);
}

std::optional<Source> ReadKerasSource(const std::string& path, const LoadOptions& options) {
  if (IsDirectory(path)) return IfKeras(DescribedIn(Folder::OfDirectory(path, options.mmap)));
  return IfKeras(DescribedIn(Open(path, options), PlaceOf(path, options), options));
}

std::optional<Source> ReadKerasSourceFromBytes(std::string_view bytes, const LoadOptions& options) {
  return IfKeras(DescribedIn(Blob::Borrow(bytes), {}, options));
}

Module ImportSource(Source source, const LoadOptions& options) {
  RefuseInputs(options);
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
