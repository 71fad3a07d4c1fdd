#include "import/tensorflow/traced_graph.h"

#include "graph/builder.h"
#include "import/tensorflow/scope.h"
#include "ops/math/unary.h"

namespace vivace {

using namespace tensorflow;  // NOLINT(google-build-using-namespace)

struct TracedGraph::Parts {
  Parts(Source& source, const Json& step)
      : source(source),
        step(step),
        file(TextIn(source.At(step.At("graph").AsInt()))),
        graph(Body::OfGraph(file)),
        library(file),
        store(source, {}),
        context(library, store) {}

  static std::string_view TextIn(const Source::Part& part) {
    if (part.value.dtype() != DType::kUInt8) Fail<FormatError>("its graph is not bytes");
    return TextOf(part.value);
  }

  // NumPy has no bfloat16, so a part may be wider than the graph has it.
  static DType TypeOf(const Json& capture) {
    const std::optional<DType> dtype = DTypeNamed(capture.At("dtype").AsString());
    if (!dtype) Fail<UnsupportedError>("it has a variable of {}", capture["dtype"].Excerpt());
    return *dtype;
  }

  Item Captured(const Json& capture);

  Source& source;
  Json step;
  Proto file;
  Body graph;
  Library library;
  Store store;
  Context context;
};

Item TracedGraph::Parts::Captured(const Json& capture) {
  const Json& kind = capture.At("kind");
  const int64_t place = capture.At("part").AsInt();
  const Source::Part& part = source.At(place);
  if (kind == "constant") return Cast(Literal(part.value), TypeOf(capture));
  Resource& resource = context.ResourceNamed(fmt::format("{} ({})", part.name, place));
  if (kind == "table") {
    const Tensor& values = source.At(capture.At("values").AsInt()).value;
    resource.As<TableResource>().fill = [keys = part.value, values] {
      return LookupTable(keys, values);
    };
    return &resource;
  }
  auto& variable = resource.As<VariableResource>();
  variable.fixed_shape = true;
  variable.value = part.value;
  variable.dtype = TypeOf(capture);
  variable.is_seed = kind == "seed";
  if (kind == "weight") variable.weight = static_cast<int>(place);
  return &resource;
}

TracedGraph::TracedGraph(Source& source, const Json& step, LayerCaller call_layer)
    : parts_(std::make_unique<Parts>(source, step)) {
  parts_->context.FinishInitializing();
  parts_->context.call_layer = std::move(call_layer);
}

TracedGraph::~TracedGraph() = default;

Values TracedGraph::Run(const Values& inputs) {
  auto& [source, step, file, graph, library, store, context] = *parts_;
  Scope scope(graph, context);
  const Json::Array& feeds = step.At("feeds").AsArray();
  if (feeds.size() != inputs.size()) Fail<FormatError>("its graph takes {} inputs", feeds.size());
  for (size_t i = 0; i < feeds.size(); ++i) scope.Feed(graph.Find(feeds[i].AsString()), inputs[i]);
  for (const Json& capture : step.At("captures").AsArray()) {
    scope.Feed(graph.Find(capture.At("node").AsString()), parts_->Captured(capture));
  }
  std::vector<Edge> fetches;
  for (const Json& name : step.At("fetches").AsArray())
    fetches.push_back(graph.Find(name.AsString()));

  context.refused_effects() = {};
  const Items items = scope.Fetch(fetches);
  Refusal refusal = context.refused_effects();
  Values values;
  for (const Item& item : items) {
    const Value* value = std::get_if<Value>(&item);
    refusal.Add(RefusalOf(item));
    if (value == nullptr && !refusal) Fail<UnsupportedError>("it gives a variable or a table");
    if (value != nullptr) values.push_back(*value);
  }
  if (refusal)
    Fail<UnsupportedError>("it uses ops that vivace does not compute: {}", refusal.List());
  return values;
}

const std::vector<Variable>& TracedGraph::variables() const { return parts_->context.variables(); }

}  // namespace vivace
