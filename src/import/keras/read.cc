#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/limits.h"
#include "formats/hdf5/object.h"
#include "import/keras/import.h"
#include "import/keras/keras1/keras1.h"
#include "import/keras/parts.h"

namespace vivace {
namespace {

namespace parts = keras::parts;

std::vector<std::string> Strings(const std::optional<Tensor>& attribute) {
  if (!attribute || attribute->size() == 0) return {};  // An empty list is stored as floats.
  if (attribute->dtype() != DType::kString) Fail<FormatError>("an attribute is not text");
  const auto strings = attribute->values<std::string_view>();
  return {strings.begin(), strings.end()};
}

std::string Text(const hdf5::Object& group, std::string_view name) {
  const std::vector<std::string> strings = Strings(group.Attribute(name));
  return strings.empty() ? "" : strings[0];
}

// Keras splits a list that is too long for one attribute over name0, name1 and so on.
std::vector<std::string> Names(const hdf5::Object& group, std::string_view name) {
  std::vector<std::string> names = Strings(group.Attribute(name));
  for (int i = 0; const auto piece = group.Attribute(fmt::format("{}{}", name, i)); ++i) {
    for (std::string& item : Strings(piece)) names.push_back(std::move(item));
  }
  std::vector<std::string> sorted = names;
  std::sort(sorted.begin(), sorted.end());
  if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end()); twice != sorted.end()) {
    Fail<FormatError>("{} lists {} twice", name, Quote(*twice));
  }
  return names;
}

Source NewSource(std::string_view container, std::string_view config, std::string_view version,
                 std::string_view backend = "") {
  Source source{.format = "keras"};
  source.AddText(std::string(parts::kContainer), container);
  source.AddText(std::string(parts::kConfig), config);
  source.AddText(std::string(parts::kVersion), version);
  source.AddText(std::string(parts::kBackend), backend);
  return source;
}

// Keras 1 does not name its back end, but TensorFlow's variables have names that end in ":0".
std::string BackendOf(const hdf5::Object& labelled, const hdf5::Object& weights,
                      std::string_view version) {
  if (!version.starts_with("1.")) return Text(labelled, "backend");
  for (const std::string& layer : Names(weights, "layer_names")) {
    for (const std::string& name : Names(weights.Open(layer), "weight_names")) {
      if (name.ends_with(":0")) return "tensorflow";
    }
  }
  return "theano";
}

void AddByLayer(const hdf5::Object& weights, Source& source) {
  source.AddText(std::string(parts::kLayout), parts::kByLayer);
  for (const std::string& layer : Names(weights, "layer_names")) {
    const hdf5::Object group = weights.Open(layer);
    for (const std::string& name : Names(group, "weight_names")) {
      const bool is_generator = name.find("StateVar") != std::string::npos;
      source.Add(fmt::format("{}{}{}{}", is_generator ? parts::kGenerator : parts::kWeight, layer,
                             parts::kLayerEnd, name),
                 group.Open(name).Read());
    }
  }
}

Source WithWeights(Source source, std::string_view layout, std::span<const Source::Part> weights) {
  source.AddText(std::string(parts::kLayout), layout);
  for (const Source::Part& weight : weights)
    source.Add(std::string(parts::kWeight) + weight.name, weight.value);
  return source;
}

// Keras 2 on Windows joins paths with backslashes, and before 2.14 has another name for "layers".
std::string Tidied(std::string path) {
  constexpr std::string_view kOldName = "_layer_checkpoint_dependencies";
  std::replace(path.begin(), path.end(), '\\', '/');
  for (size_t at = 0; (at = path.find(kOldName, at)) != std::string::npos;) {
    path.replace(at, kOldName.size(), "layers");
  }
  return path;
}

// A nested model that was compiled brings its own optimizer and metrics.
bool IsTrainingState(const std::string& path) {
  const std::string delimited = "/" + path + "/";
  for (const char* name :
       {"/optimizer/", "/metrics/", "/_metrics/", "/_compile_metrics/", "/_loss_tracker/"}) {
    if (delimited.find(name) != std::string::npos) return true;
  }
  return false;
}

void AddByPath(const hdf5::Object& root, Source& source, std::string& groups) {
  constexpr std::string_view kVariables = "/vars";
  for (const hdf5::Object& object : root.Descendants()) {
    const std::string path = Tidied(object.path());
    if (IsTrainingState(path)) continue;
    if (object.is_dataset()) {
      source.Add(std::string(parts::kWeight) + path, object.Read());
    } else if (path.ends_with(kVariables)) {
      groups += path.substr(0, path.size() - kVariables.size()) + "\n";
    }
  }
}

void AddByPath(const std::vector<Blob>& files, Source& source) {
  source.AddText(std::string(parts::kLayout), parts::kByPath);
  std::string groups;
  for (const Blob& file : files) AddByPath(hdf5::Object::Root(file), source, groups);
  source.AddText(std::string(parts::kGroups), groups);
}

// `seen` counts files and folders, as links can make a few of them look like billions.
void AddAssets(const Folder& folder, const std::string& path, int depth, int64_t& seen,
               Source& source) {
  CheckNesting(depth, "folders of assets");
  for (const std::string& name : folder.List()) {
    CheckNodeCount(++seen);
    if (folder.Has(name)) {
      source.AddText(Tidied(path + name), folder.OpenAsset(name).ReadAll());
    } else {
      AddAssets(folder.Sub(name), path + name + "/", depth + 1, seen, source);
    }
  }
}

std::vector<Blob> WeightFiles(const Folder& archive) {
  if (archive.Has("model.weights.npz")) {
    Fail<UnsupportedError>(
        "its weights are in model.weights.npz. Save it with weights_format=\"h5\"");
  }
  if (!archive.Has("model.weights.json")) return {archive.Open("model.weights.h5")};
  return OpenKerasShards(archive.Open("model.weights.json"), archive);
}

// Only Keras 2 puts its version in an architecture file.
std::string VersionOf(const Json& architecture, const hdf5::Object& weights) {
  if (architecture["keras_version"].is_string()) return architecture["keras_version"].AsString();
  const std::string version = Text(weights, "keras_version");
  if (version.empty() && keras::LooksLikeKeras1(architecture.Dump())) return "1.0.0";
  constexpr const char* kAssumed = "3.15";
  return architecture.Find("module") && !version.starts_with('3') ? kAssumed : version;
}

}  // namespace

Source ReadKeras(const Blob& h5) {
  const hdf5::Object root = hdf5::Object::Root(h5);
  const std::string config = Text(root, "model_config");
  if (config.empty()) {
    Fail<FormatError>(
        "this HDF5 file has no model_config, so it holds no architecture. If it came from "
        "save_weights, load the model's JSON file and pass this one as weights");
  }
  const hdf5::Object weights = root.Open("model_weights");
  const hdf5::Object& labelled = root.Attribute("keras_version") ? root : weights;
  const std::string version = Text(labelled, "keras_version");
  Source source = NewSource("Keras HDF5", config, version, BackendOf(labelled, weights, version));
  AddByLayer(weights, source);
  return source;
}

Source ReadKeras(const Folder& archive) {
  const Json metadata = Json::Parse(archive.Open("metadata.json").ReadAll());
  Source source = NewSource("Keras archive", archive.Open("config.json").ReadAll(),
                            metadata.At("keras_version").AsString());
  AddByPath(WeightFiles(archive), source);
  int64_t seen = 0;
  AddAssets(archive.Sub("assets"), std::string(parts::kAsset), 0, seen, source);
  return source;
}

std::vector<Blob> OpenKerasShards(const Blob& index, const Folder& around) {
  const Json listing = Json::Parse(index.ReadAll());
  std::set<std::string> names;
  for (const auto& [layer, files] : listing.At("weight_map").AsObject()) {
    for (const Json& file : files.is_array() ? files.AsArray() : Json::Array{files}) {
      names.insert(file.AsString());
    }
  }
  if (names.empty()) Fail<FormatError>("the index of its weights lists no file");
  std::vector<Blob> shards;
  for (const std::string& name : names) {
    if (name.find('/') != std::string::npos || !around.Has(name)) {
      Fail<FormatError>("{} is missing. It must lie beside the index of the weights.", Quote(name));
    }
    shards.push_back(around.Open(name));
  }
  return shards;
}

Source ReadKeras(std::string_view architecture, const std::vector<Blob>& weights) {
  const Json config = Json::Parse(architecture);
  const hdf5::Object root = hdf5::Object::Root(weights.at(0));
  const hdf5::Object group = root.Find("model_weights").value_or(root);
  if (group.Attribute("nb_layers")) Fail<UnsupportedError>("its weights were saved by Keras 0");
  const std::string version = VersionOf(config, group);
  Source source =
      NewSource("Keras JSON and weights", architecture, version, BackendOf(group, group, version));
  if (group.Attribute("layer_names") || group.Attribute("layer_names0")) {
    AddByLayer(group, source);
  } else {
    AddByPath(weights, source);
  }
  return source;
}

Source ReadKeras(std::string_view architecture, std::string_view version,
                 std::span<const Source::Part> weights) {
  return WithWeights(NewSource("Keras model", architecture, version), parts::kFlat, weights);
}

Source ReadKerasByName(std::string_view container, std::string_view architecture,
                       std::string_view version, std::span<const Source::Part> weights) {
  return WithWeights(NewSource(container, architecture, version), parts::kByName, weights);
}

}  // namespace vivace
