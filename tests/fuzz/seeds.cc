#include "fuzz/seeds.h"

#include <algorithm>

#include "formats/json.h"
#include "formats/zip.h"
#include "import/keras/import.h"
#include "import/load.h"
#include "import/serialized.h"
#include "import/tensorflow/import.h"
#include "text/base64.h"
#include "text/encoding.h"

namespace vivace::fuzz {
namespace {

Folder Fixtures() { return Folder::OfDirectory("fixtures"); }
Folder Unpacked() { return Folder::OfDirectory(VIVACE_UNPACKED); }
Json ReadJson(const Folder& folder, std::string_view name) {
  return Json::Parse(folder.Open(name).ReadAll());
}

void Collect(const Folder& folder, std::string_view ending, Seeds& seeds) {
  for (const std::string& name : folder.List()) {
    if (!folder.Has(name)) {
      Collect(folder.Sub(name), ending, seeds);
    } else if (name.ends_with(ending)) {
      seeds.push_back(folder.Open(name).ReadAll());
    }
  }
}

Seeds FilesEnding(std::initializer_list<std::string_view> endings) {
  Seeds seeds;
  for (const std::string_view ending : endings) {
    for (const Folder& folder : {Fixtures(), Unpacked()}) Collect(folder, ending, seeds);
  }
  return seeds;
}

std::string FromBase64(std::string text) {
  std::erase(text, '\n');
  std::replace(text.begin(), text.end(), '+', '-');
  std::replace(text.begin(), text.end(), '/', '_');
  TextPool pool;
  TextWriter out(pool);
  AppendFromBase64(text, out);
  return std::string(out.Finish());
}

std::string FromLatin1(std::string_view text) {
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(FirstCharacter(text).size)) {
    bytes += static_cast<char>(FirstCharacter(text).code);
  }
  return bytes;
}

Tensor TensorOf(const Json& recorded) {
  Shape shape;
  for (const Json& size : recorded["shape"].AsArray()) shape.push_back(size.AsInt());
  Seeds chunks;
  for (const Json& chunk : recorded["bytes"].AsArray())
    chunks.push_back(FromBase64(chunk.AsString()));
  for (int code = 0; code < kDTypeCount; ++code) {
    const auto dtype = static_cast<DType>(code);
    if (recorded["dtype"] == NameOf(dtype)) return Tensor::CopyOf({dtype, shape, chunks[0].data()});
  }
  return Tensor::OfStrings(shape, chunks);
}

}  // namespace

Seeds Hdf5Seeds() { return FilesEnding({".h5"}); }

Seeds ZipSeeds() {
  Seeds seeds = FilesEnding({".zip", ".keras", ".npz"});
  std::erase_if(seeds, [](const std::string& seed) { return seed.size() > 24 << 10; });
  return seeds;
}

Seeds TfliteSeeds() { return FilesEnding({".tflite"}); }

Seeds TokenizerSeeds() {
  Seeds seeds;
  // The texts that come before the cases have a lone surrogate, which only Python reads.
  const std::string text = Fixtures().Open("text/tokenizers.json").ReadAll();
  const Json recorded = Json::Parse("{" + text.substr(text.find("\"cases\"")));
  for (const auto& [name, test] : recorded["cases"].AsObject()) {
    seeds.push_back(test["json"].AsString());
    for (const Json& pickle : test["pickles"].AsArray())
      seeds.push_back(FromLatin1(pickle.AsString()));
  }
  return seeds;
}

Seeds BytecodeSeeds() {
  Seeds seeds;
  const Json recorded = ReadJson(Fixtures(), "text/lambdas.json");
  for (const auto& [name, test] : recorded.AsObject()) {
    for (const auto& [version, code] : test["code"].AsObject()) {
      const std::string& text = code.AsString();
      seeds.push_back(text.find('\0') != std::string::npos ? FromLatin1(text) : FromBase64(text));
    }
  }
  return seeds;
}

Seeds KerasSeeds() {
  Seeds seeds = FilesEnding({".vivace"});
  for (const std::string& file : FilesEnding({"model.h5", "given.h5", ".keras"})) {
    const Blob blob = Blob::Borrow(file);
    seeds.push_back(Serialize(IsZip(blob) ? ReadKeras(Folder::OfZip(blob)) : ReadKeras(blob)));
  }
  return seeds;
}

Seeds Keras1Seeds() {
  Seeds seeds;
  Collect(Fixtures().Sub("keras/keras1"), ".h5", seeds);
  for (std::string& seed : seeds) seed = Serialize(ReadKeras(Blob::Borrow(seed)));
  return seeds;
}

Seeds TracedSeeds() {
  Seeds seeds;
  Collect(Fixtures().Sub("traced"), ".vivace", seeds);
  return seeds;
}

Seeds TextGraphSeeds() { return FilesEnding({".pbtxt"}); }

std::vector<Folder> TfjsModels() {
  std::vector<Folder> models;
  for (const std::string& name : Fixtures().Sub("tfjs").List())
    models.push_back(Fixtures().Sub("tfjs").Sub(name));
  return models;
}

Seeds OpCases(std::string_view family) {
  Seeds seeds;
  const Json cases = ReadJson(Unpacked().Sub("tensorflow/ops"), family);
  for (const auto& [name, test] : cases.AsObject()) {
    const std::string file = FromBase64(test["model"].AsString());
    LoadOptions options;
    for (const auto& output : test["calls"].At(0).AsObject()) {
      if (!IsZip(Blob::Borrow(file))) options.outputs.push_back(output.first);
    }
    Source source = LoadModuleFromBytes(file, options).source;
    for (const auto& [input, tensor] : test["inputs"].AsObject()) {
      source.Add(std::string(kInputPart) + input, TensorOf(tensor));
    }
    seeds.push_back(Serialize(source));
  }
  return seeds;
}

std::vector<Folder> SavedModels() {
  const Folder models = Unpacked().Sub("tensorflow/models");
  return {Fixtures().Sub("serving"), models.Sub("partitioned"), models.Sub("module")};
}

Seeds ForestSeeds() {
  Seeds seeds;
  const Folder forests = Unpacked().Sub("tensorflow/forests");
  for (const std::string& name : forests.List()) {
    const Folder folder = forests.Sub(name);
    seeds.push_back(
        Serialize(ImportSavedModel(folder.Open(kSavedModelFile), folder, false).source));
  }
  return seeds;
}

Seeds TensorFlowSeeds() {
  Seeds seeds;
  for (const Folder& folder : SavedModels()) {
    seeds.push_back(
        Serialize(ImportSavedModel(folder.Open(kSavedModelFile), folder, false).source));
  }
  for (const char* name : {"frames.pb", "dropouts.pb"}) {
    seeds.push_back(Serialize(ReadGraphDef(Unpacked().Sub("tensorflow/models").Open(name), {})));
  }
  for (const std::string& family : Unpacked().Sub("tensorflow/ops").List()) {
    if (family == "tokenizers.json") continue;  // They have a target of their own.
    for (std::string& seed : OpCases(family)) seeds.push_back(std::move(seed));
  }
  return seeds;
}

}  // namespace vivace::fuzz
