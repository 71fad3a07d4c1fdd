#include "fuzz/targets.h"

#include "eval/interpreter.h"
#include "formats/checkpoint.h"
#include "formats/hdf5/object.h"
#include "formats/npy.h"
#include "formats/sorted_table.h"
#include "formats/zip.h"
#include "fuzz/exercise.h"
#include "fuzz/seeds.h"
#include "graph/builder.h"
#include "import/keras/lambda/function.h"
#include "import/serialized.h"
#include "import/tfjs/import.h"
#include "support/temporary_folder.h"
#include "text/base64.h"
#include "vivace/limits.h"
#include "vivace/tokenizer.h"
#include "vivace/watch.h"

namespace vivace::fuzz {
namespace {

void RunModel(std::string_view bytes) { LoadAndExercise(bytes); }

void RunSerialized(std::string_view bytes) {
  LoadAndExercise(bytes, Deserialize(Blob::Borrow(bytes)));
}

// An importer reads only what it needs, so the rest is read here.
void RunHdf5(std::string_view bytes) {
  Attempt([&] {
    for (const hdf5::Object& object : hdf5::Object::Root(Blob::Borrow(bytes)).Descendants()) {
      Attempt([&] { object.is_dataset() ? object.Read() : object.Attribute("weight_names"); });
    }
  });
  LoadAndExercise(bytes);
}

void RunZip(std::string_view bytes) {
  const Zip zip(Blob::Borrow(bytes));
  for (const auto& member : zip.members()) {
    Attempt([&] {
      const Blob contents = zip.Open(member.first);
      if (member.first.ends_with(".npy")) NpyArray(contents).Read();
    });
  }
  LoadAndExercise(bytes);
}

void RunBytecode(std::string_view bytes) {
  TextPool pool;
  TextWriter encoded(pool);
  AppendBase64(bytes, true, encoded);
  const Json saved(Json::Array{Json(std::string(encoded.Finish())), Json(), Json()});
  Graph graph;
  Builder builder(graph);
  const Value x = Input(DType::kFloat32, Dims{Dim(), 3});
  builder.SetOutputs({keras::lambda::SavedFunction(saved, Json()).Call({{x}}, {2, 15}).ToValue()});
  const Tensor inputs[] = {Tensor::Of<float>({2, 3}, {1, 2, 3, 4, 5, 6})};
  Interpret(graph, inputs);
}

void RunTokenizer(std::string_view bytes) {
  const Tokenizer tokenizer = Tokenizer::FromBytes(bytes);
  const std::string texts[] = {"The cat, the hat", std::string(bytes)};
  PadSequences(tokenizer.TextsToSequences(texts), {.maxlen = 8});
  tokenizer.ToJson();
}

void MutateTokenizer(std::string& bytes, Mutation& mutation) {
  (bytes.starts_with('{') ? MutateJson : MutateBinary)(bytes, mutation);
}

// A bundle's input is the choice of a SavedModel, and an index to take the place of its own.
constexpr const char* kIndex = "variables/variables.index";

Seeds BundleSeeds() {
  Seeds seeds;
  for (const Folder& model : SavedModels())
    seeds.push_back(static_cast<char>(seeds.size()) + model.Open(kIndex).ReadAll());
  return seeds;
}

void RunBundle(std::string_view bytes) {
  static const std::vector<Folder> models = SavedModels();
  static const TemporaryFolder copy;
  const Folder& model = models[TakeChoice(bytes, models.size())];
  const auto entries = ReadSortedTable(bytes);
  copy.Write(kIndex, bytes);
  for (const char* file :
       {"variables/variables.data-00000-of-00001", "saved_model.pb", "assets/words.txt"}) {
    if (model.Has(file)) copy.Write(file, model.Open(file).ReadAll());
  }
  const Checkpoint checkpoint(Folder::OfDirectory(copy.path()), "variables/variables");
  for (const auto& entry : entries) Attempt([&] { checkpoint.Read(entry.first); });
  Exercise(Model::Load(copy.path(), {.threads = 1}));
}

// Its input is the choice of a model, and a JSON file to go with its weights.
Seeds TfjsSeeds() {
  Seeds seeds;
  for (const Folder& model : TfjsModels()) {
    seeds.push_back(static_cast<char>(seeds.size()) + model.Open(tfjs::kModelFile).ReadAll());
  }
  return seeds;
}

void RunTfjs(std::string_view bytes) {
  static const std::vector<Folder> models = TfjsModels();
  const Folder& model = models[TakeChoice(bytes, models.size())];
  LoadAndExercise(Serialize(tfjs::ReadSource(Json::Parse(bytes), model.Holding(tfjs::kModelFile))));
}

}  // namespace

const std::vector<Target>& Targets() {
  static const std::vector<Target> targets = {
      {"hdf5", Hdf5Seeds, MutateBinary, RunHdf5},
      {"zip", ZipSeeds, MutateBinary, RunZip},
      {"keras", KerasSeeds, MutateSerialized, RunSerialized},
      {"keras1", Keras1Seeds, MutateSerialized, RunSerialized},
      {"traced", TracedSeeds, MutateSerialized, RunSerialized},
      {"tfjs", TfjsSeeds, AfterFirstByte<MutateJson>, RunTfjs},
      {"pbtxt", TextGraphSeeds, MutateBinary, RunModel},
      {"bytecode", BytecodeSeeds, MutateBinary, RunBytecode},
      {"tensorflow", TensorFlowSeeds, MutateSerialized, RunSerialized},
      {"text", [] { return OpCases("tokenizers.json"); }, MutateSerialized, RunSerialized},
      {"forest", ForestSeeds, MutateSerialized, RunSerialized},
      {"bundle", BundleSeeds, AfterFirstByte<MutateBinary>, RunBundle},
      {"tflite", TfliteSeeds, MutateBinary, RunModel},
      CallTarget(),
      ExampleTarget(),
      DecoderTarget(),
      {"tokenizer", TokenizerSeeds, MutateTokenizer, RunTokenizer},
#ifdef VIVACE_FUZZ_REQUESTS
      RequestTarget(),
      ListingTarget(),
#endif
  };
  return targets;
}

size_t TakeChoice(std::string_view& bytes, size_t count) {
  if (bytes.empty()) throw FormatError("it is empty");
  const size_t choice = static_cast<uint8_t>(bytes[0]) % count;
  bytes.remove_prefix(1);
  return choice;
}

void LowerLimits() {
  SetLimits({.max_memory = 32 << 20,
             .max_unpacked = 4 << 20,
             .max_iterations = 200,
             .max_nesting = 200,
             .max_nodes = 10'000});
}

bool Attempt(FunctionRef<void()> body) try {
  const Watch watch(std::chrono::seconds(1));
  body();
  return true;
} catch (const Error& error) {
  if (typeid(error) == typeid(Error)) throw;
  return false;
}

}  // namespace vivace::fuzz
