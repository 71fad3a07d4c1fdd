#include "import/tensorflow/import.h"

#include <algorithm>

#include <re2/re2.h>

#include "import/tensorflow/functions.h"
#include "import/tensorflow/initialize.h"
#include "import/tensorflow/op_table.h"
#include "import/tensorflow/schema.h"

namespace vivace {
namespace tensorflow {
namespace {

// The parts of a source, beside those of the Store.
constexpr std::string_view kGraphPart = "graph.pb";
constexpr std::string_view kMetaGraphPart = "meta_graph.pb";
constexpr std::string_view kOutputsPart = "outputs";
constexpr std::string_view kInputsPart = "inputs";
constexpr std::string_view kOutputNamesPart = "output_names";
constexpr std::string_view kInputNamesPart = "input_names";
constexpr std::string_view kContainerPart = "container";  // For people.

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

std::vector<std::string> StringsIn(const Source& source, std::string_view part) {
  const int place = source.Find(part);
  if (place < 0) return {};
  const Tensor& value = source.parts[place].value;
  if (value.dtype() != DType::kString) Fail<FormatError>("its part {} is not text", part);
  return {value.values<std::string_view>().begin(), value.values<std::string_view>().end()};
}

void AddStrings(Source& source, std::string_view part, const std::vector<std::string>& strings) {
  if (!strings.empty() || part == kOutputsPart) {
    source.Add(std::string(part), Tensor::OfStrings({std::ssize(strings)}, strings));
  }
}

std::vector<SignatureDef> ChosenSignatures(const Source& source, const Body& graph) {
  std::vector<SignatureDef> signatures =
      FrozenSignatures(graph, StringsIn(source, kInputsPart), StringsIn(source, kOutputsPart));
  const auto rename = [&](std::vector<Port>& ports, std::string_view part) {
    const std::vector<std::string> names = StringsIn(source, part);
    for (size_t i = 0; i < std::min(ports.size(), names.size()); ++i) ports[i].spec.name = names[i];
  };
  for (SignatureDef& signature : signatures) {
    rename(signature.inputs, kInputNamesPart);
    rename(signature.outputs, kOutputNamesPart);
  }
  return signatures;
}

Module Import(Source source, const std::optional<Folder>& folder, bool any_shapes,
              std::string checkpoint = "variables/variables") {
  Module module = {.source = std::move(source)};
  const bool frozen = module.source.Find(kGraphPart) >= 0;
  const bool saved = module.source.Find(kSavedModelFile) >= 0;
  const Proto file(module.source.Text(frozen  ? kGraphPart
                                      : saved ? kSavedModelFile
                                              : kMetaGraphPart));
  const Proto meta_graph = frozen ? Proto() : saved ? ChooseMetaGraph(file) : file;
  const Proto graph_def = frozen ? file : meta_graph.Message(kGraph);
  const Body graph = Body::OfGraph(graph_def);
  const Library library(graph_def);
  Store store(module.source, folder, std::move(checkpoint));
  Context context(library, store);

  module.format = frozen  ? "TensorFlow frozen graph"
                  : saved ? "TensorFlow SavedModel"
                          : "TensorFlow checkpoint";
  if (module.source.Find(kContainerPart) >= 0) module.format = module.source.Text(kContainerPart);
  if (const std::string_view version = meta_graph.Message(kInfo).Text(kVersion); !version.empty()) {
    module.writer = fmt::format("TensorFlow {}", version);
  }
  frozen ? InitializeTables(graph, context) : Initialize(meta_graph, graph, context);
  std::vector<SignatureDef> signatures =
      saved ? SavedSignatures(meta_graph, graph, library) : ChosenSignatures(module.source, graph);
  if (saved && any_shapes) ForgetInputShapes(signatures);
  BuildFunctions(signatures, graph, context, module);
  if (saved && any_shapes && !module.variables.empty()) {
    Fail<UnsupportedError>("it has state, so it takes only the shapes that it declares");
  }
  return module;
}

Source SourceWith(std::string_view part, const Blob& file, const LoadOptions& options = {}) {
  Source source = {.format = "tensorflow"};
  source.Add(std::string(part), BytesOf(file));
  if (part != kSavedModelFile) AddStrings(source, kOutputsPart, options.outputs);
  AddStrings(source, kInputsPart, options.inputs);
  return source;
}

// The number of the first field within the file's first, if that is field 1.
int InnerField(const Blob& file) {
  const std::string head = file.Head(12);
  const auto length_end = std::find_if(head.begin() + (head.empty() ? 0 : 1), head.end(),
                                       [](char byte) { return (byte & 0x80) == 0; });
  return head.starts_with('\n') && head.end() - length_end > 1 && (length_end[1] & 7) == 2
             ? length_end[1] >> 3
             : 0;
}

}  // namespace
}  // namespace tensorflow

// A SavedModel starts with its version, 1, and then a graph.
bool IsSavedModel(const Blob& file) { return file.Head(3) == "\x08\x01\x12"; }

// A GraphDef starts with a node's name, and a MetaGraphDef with a list of ops.
bool IsGraphDef(const Blob& file) { return tensorflow::InnerField(file) == 1; }
bool IsMetaGraph(const Blob& file) { return tensorflow::InnerField(file) == 2; }

std::optional<Blob> EncodeTextGraph(const Blob& file) {
  static const RE2 kStart(
      R"((?:\xef\xbb\xbf)?(?:\s|#[^\n]*)*(?:(?:node|versions|library)\s*:?\s*[{<]|(saved_model_schema_version|meta_graphs)\b))",
      RE2::Latin1);
  const std::string head = file.Head(4096);
  re2::StringPiece rest(head);
  std::string of_saved_model;
  if (!RE2::Consume(&rest, kStart, &of_saved_model)) return std::nullopt;
  const bool saved = !of_saved_model.empty();
  const std::string encoded = (saved ? "\x08\x01" : "") +
                              EncodeTextProto(file.ReadAll(), saved ? tensorflow::SavedModelFields()
                                                                    : tensorflow::GraphDefFields());
  return Blob::Share(tensorflow::BytesOf(Blob::Borrow(encoded)));
}

Module ImportSavedModel(const Blob& file, const std::optional<Folder>& folder, bool any_shapes) {
  return tensorflow::Import(tensorflow::SourceWith(kSavedModelFile, file), folder, any_shapes);
}

Source ReadGraphDef(const Blob& file, const LoadOptions& options) {
  return tensorflow::SourceWith(tensorflow::kGraphPart, file, options);
}

Source ReadGraphDef(std::string_view container, std::string_view graph_def,
                    const std::vector<NamedTensor>& inputs,
                    const std::vector<NamedTensor>& outputs) {
  const auto column = [](const std::vector<NamedTensor>& ports, std::string NamedTensor::*member) {
    std::vector<std::string> strings;
    strings.reserve(ports.size());
    for (const NamedTensor& port : ports) strings.push_back(port.*member);
    return strings;
  };
  Source source =
      ReadGraphDef(Blob::Borrow(graph_def), {.outputs = column(outputs, &NamedTensor::tensor),
                                             .inputs = column(inputs, &NamedTensor::tensor)});
  source.AddText(std::string(tensorflow::kContainerPart), container);
  tensorflow::AddStrings(source, tensorflow::kInputNamesPart, column(inputs, &NamedTensor::name));
  tensorflow::AddStrings(source, tensorflow::kOutputNamesPart, column(outputs, &NamedTensor::name));
  return source;
}

Module ImportCheckpoint(const Blob& meta, const Folder& folder, const std::string& prefix,
                        const LoadOptions& options) {
  if (!folder.Has(prefix + ".index")) {
    Fail<FormatError>(
        "{} is missing. Keep the checkpoint beside its .meta file, in the format of TensorFlow "
        "0.12 or later.",
        Quote(prefix + ".index"));
  }
  if (options.outputs.empty()) {
    Fail<FormatError>("a checkpoint holds the graph for training too. Name its outputs=[...]");
  }
  return tensorflow::Import(tensorflow::SourceWith(tensorflow::kMetaGraphPart, meta, options),
                            folder, false, prefix);
}

Module ImportTensorFlow(Source source, bool any_shapes) {
  return tensorflow::Import(std::move(source), {}, any_shapes);
}

std::string_view MetaGraphOf(const Source& source) {
  if (source.format != "tensorflow" || source.Find(kSavedModelFile) < 0) return {};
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
