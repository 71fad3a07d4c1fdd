#include "import/tensorflow/initialize.h"

#include "graph/builder.h"
#include "import/tensorflow/scope.h"
#include "ops/text/strings.h"

namespace vivace::tensorflow {
namespace {

// The fields of MetaGraphDef and SaverDef.
enum { kSaver = 3, kCollections = 4, kSignatures = 5, kAssets = 6 };
enum { kFileNameTensor = 1, kRestoreOp = 3 };

// The tensors that stand for the paths of assets, and the names of those.
std::vector<std::pair<std::string_view, std::string_view>> AssetsOf(Proto meta_graph) {
  std::vector<Proto> defs = meta_graph.Messages(kAssets);
  enum { kAnyList = 5, kItems = 1, kAnyValue = 2, kTensorInfo = 1, kName = 1, kFileName = 2 };
  const Proto collection = meta_graph.Entry(kCollections, "saved_model_assets");
  for (const Proto any : collection.Message(kAnyList).Messages(kItems)) {
    defs.push_back(any.Message(kAnyValue));
  }
  std::vector<std::pair<std::string_view, std::string_view>> assets;
  assets.reserve(defs.size());
  for (const Proto def : defs)
    assets.emplace_back(def.Message(kTensorInfo).Text(kName), def.Text(kFileName));
  return assets;
}

std::vector<std::string_view> InitOpsOf(Proto meta_graph) {
  enum { kOutputs = 2, kName = 1, kNodeList = 1, kItems = 1 };
  constexpr std::string_view kKey = "__saved_model_init_op";
  const Proto info = meta_graph.Entry(kSignatures, kKey).Entry(kOutputs, kKey);
  if (!info.bytes().empty()) return {info.Text(kName)};
  for (const std::string_view key :
       {"saved_model_main_op", "legacy_init_op", "table_initializer"}) {
    const Proto nodes = meta_graph.Entry(kCollections, key).Message(kNodeList);
    if (nodes.Has(kItems)) return nodes.Texts(kItems);
  }
  return {};
}

Edge AsTarget(Edge edge) { return {.node = edge.node, .control = true}; }

}  // namespace

void Initialize(Proto meta_graph, const Body& graph, Context& context) {
  const Proto saver = meta_graph.Message(kSaver);
  const auto run = [&](const std::vector<std::string_view>& names) {
    Graph scratch;
    const Builder builder(scratch);
    Scope scope(graph, context);
    for (const auto& [tensor, file] : AssetsOf(meta_graph)) {
      scope.Feed(graph.Find(tensor), StringScalar(file));
    }
    if (saver.Has(kFileNameTensor))
      scope.Feed(graph.Find(saver.Text(kFileNameTensor)), StringScalar(""));
    std::vector<Edge> targets;
    targets.reserve(names.size());
    for (const std::string_view name : names) targets.push_back(AsTarget(graph.Find(name)));
    scope.Fetch(targets);
  };
  if (saver.Has(kRestoreOp)) run({saver.Text(kRestoreOp)});
  run(InitOpsOf(meta_graph));
}

void InitializeTables(const Body& graph, Context& context) {
  std::vector<Edge> targets;
  for (int node = 0; node < graph.size(); ++node) {
    const std::string_view op = graph.node(node).op;
    if (op.starts_with("InitializeTable") || op.starts_with("LookupTableImport")) {
      targets.push_back(AsTarget({node}));
    }
  }
  Graph scratch;
  const Builder builder(scratch);
  Scope(graph, context).Fetch(targets);
}

}  // namespace vivace::tensorflow
