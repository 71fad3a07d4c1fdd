#include "import/tensorflow/import.h"

#include <algorithm>

#include "import/tensorflow/functions.h"
#include "import/tensorflow/initialize.h"
#include "import/tensorflow/op_table.h"

namespace vivace {
namespace tensorflow {
namespace {

// The parts of a source, beside those of the Store.
constexpr std::string_view kGraphPart = "graph.pb";
constexpr std::string_view kOutputsPart = "outputs";

// The fields of SavedModel, MetaGraphDef and MetaInfoDef.
enum { kMetaGraphs = 2 };
enum { kInfo = 1, kGraph = 2 };
enum { kTags = 4, kVersion = 5 };

// The graph tagged "serve", with as few other tags (such as "gpu") as possible; or the only one.
Proto ChooseMetaGraph(Proto saved_model) {
  const std::vector<Proto> graphs = saved_model.Messages(kMetaGraphs);
  if (graphs.empty()) Fail<FormatError>("{} holds no graph", kSavedModelFile);
  Proto chosen = graphs.size() == 1 ? graphs[0] : Proto();
  size_t fewest = SIZE_MAX;
  for (const Proto graph : graphs) {
    const std::vector<std::string_view> tags = graph.Message(kInfo).Texts(kTags);
    if (std::count(tags.begin(), tags.end(), "serve") == 0 || tags.size() >= fewest) continue;
    chosen = graph;
    fewest = tags.size();
  }
  // TensorFlow Hub's modules have a graph for training, and one with no tags.
  for (size_t i = 0; i < graphs.size() && chosen.bytes().empty(); ++i) {
    if (!graphs[i].Message(kInfo).Has(kTags)) chosen = graphs[i];
  }
  if (chosen.bytes().empty()) {
    Fail<UnsupportedError>("none of its {} graphs is tagged \"serve\"", graphs.size());
  }
  return chosen;
}

void ForgetInputShapes(std::vector<SignatureDef>& signatures) {
  for (SignatureDef& signature : signatures) {
    for (Port& input : signature.inputs) {
      if (input.spec.ragged_rank == 0) input.spec.shape.reset();
    }
  }
}

Module Import(Source source, const std::optional<Folder>& folder, bool any_shapes) {
  Module module = {.source = std::move(source)};
  const bool frozen = module.source.Find(kGraphPart) >= 0;
  const Proto file(module.source.Text(frozen ? kGraphPart : kSavedModelFile));
  const Proto meta_graph = frozen ? Proto() : ChooseMetaGraph(file);
  const Proto graph_def = frozen ? file : meta_graph.Message(kGraph);
  const Body graph = Body::OfGraph(graph_def);
  const Library library(graph_def);
  Store store(module.source, folder);
  Context context(library, store);

  module.format = frozen ? "TensorFlow frozen graph" : "TensorFlow SavedModel";
  if (const std::string_view version = meta_graph.Message(kInfo).Text(kVersion); !version.empty()) {
    module.writer = fmt::format("TensorFlow {}", version);
  }
  if (frozen) {
    const int place = module.source.Find(kOutputsPart);
    if (place < 0) Fail<FormatError>("the model has no part {}", kOutputsPart);
    const auto names = module.source.parts[place].value.values<std::string_view>();
    const auto signatures = FrozenSignatures(graph, {names.begin(), names.end()});
    InitializeTables(graph, context);
    BuildFunctions(signatures, graph, context, module);
  } else {
    Initialize(meta_graph, graph, context);
    std::vector<SignatureDef> signatures = SavedSignatures(meta_graph, graph, library);
    if (any_shapes) ForgetInputShapes(signatures);
    BuildFunctions(signatures, graph, context, module);
    if (any_shapes && !module.variables.empty()) {
      Fail<UnsupportedError>("it has state, so it takes only the shapes that it declares");
    }
  }
  return module;
}

Source SourceWith(std::string_view part, const Blob& file) {
  Source source = {.format = "tensorflow"};
  source.Add(std::string(part), BytesOf(file));
  return source;
}

}  // namespace
}  // namespace tensorflow

// A SavedModel starts with its version, 1, and then a graph.
bool IsSavedModel(const Blob& file) { return file.Head(3) == "\x08\x01\x12"; }

// A GraphDef starts with a node, and that with its name.
bool IsGraphDef(const Blob& file) {
  const std::string head = file.Head(12);
  const auto length_end = std::find_if(head.begin() + (head.empty() ? 0 : 1), head.end(),
                                       [](char byte) { return (byte & 0x80) == 0; });
  return head.starts_with('\n') && head.end() - length_end > 1 && length_end[1] == '\n';
}

Module ImportSavedModel(const Blob& file, const std::optional<Folder>& folder, bool any_shapes) {
  return tensorflow::Import(tensorflow::SourceWith(kSavedModelFile, file), folder, any_shapes);
}

Module ImportGraphDef(const Blob& file, const std::vector<std::string>& outputs) {
  Source source = tensorflow::SourceWith(tensorflow::kGraphPart, file);
  source.Add(std::string(tensorflow::kOutputsPart),
             Tensor::OfStrings({std::ssize(outputs)}, outputs));
  return ImportTensorFlow(std::move(source), false);
}

Module ImportTensorFlow(Source source, bool any_shapes) {
  return tensorflow::Import(std::move(source), {}, any_shapes);
}

std::string_view MetaGraphOf(const Source& source) {
  if (source.format != "tensorflow" || source.Find(tensorflow::kGraphPart) >= 0) return {};
  return tensorflow::ChooseMetaGraph(Proto(source.Text(kSavedModelFile))).bytes();
}

Values ImportTensorFlowOp(std::string_view node_def, const Values& inputs) {
  using namespace tensorflow;  // NOLINT(google-build-using-namespace)
  const NodeDef node = NodeDef::Of(Proto(node_def));
  Source source;
  Store store(source, {});
  const Library library;
  Context context(library, store);
  context.FinishInitializing();
  const Outputs outputs = Convert(Call(node, {inputs.begin(), inputs.end()}, context));
  Refusal refusal = outputs.refusal;
  Values values;
  for (const Item& item : outputs.items) {
    const Value* value = std::get_if<Value>(&item);
    values.push_back(value != nullptr ? *value : Value());
    refusal.Add(RefusalOf(item));
    if (value == nullptr && !refusal) Fail<UnsupportedError>("it gives a variable or a table");
  }
  if (refusal.cause() == Refusal::kDamaged) throw InputError(refusal.List());
  if (refusal) throw UnsupportedError(refusal.List());
  return values;
}

bool IsTensorFlowOp(std::string_view name) { return tensorflow::FindOp(name) != nullptr; }

}  // namespace vivace
