#include "import/keras/layers/traced.h"

#include "import/keras/function_table.h"
#include "import/keras/layers/common.h"
#include "import/keras/weights.h"
#include "import/tensorflow/traced_graph.h"
#include "ops/control/effects.h"

namespace vivace::keras {
namespace {

Layer& ChildAt(const Layer& layer, int64_t place) {
  if (place < 0 || place >= std::ssize(layer.children())) {
    Fail<FormatError>("it has no layer {}", place);
  }
  return *layer.children()[place].layer;
}

// One call of a traced layer.
class Replay {
 public:
  Replay(Layer& layer, Object::Items inputs) : layer_(layer), values_(std::move(inputs)) {}

  Object Run() {
    Object last;
    for (const Json& step : layer_.config().At("steps").AsArray()) {
      Arguments arguments{Decode(step.At("args")).items()};
      if (const Json* keywords = step.Find("kwargs")) {
        for (const auto& [name, value] : keywords->AsObject()) {
          arguments.keywords.emplace_back(name, Decode(value));
        }
      }
      last = Perform(step, arguments);
      for (const Object& result : last.Flatten()) values_.push_back(result);
    }
    return layer_.config().Find("result") ? Decode(layer_.config()["result"]) : last;
  }

 private:
  Object Perform(const Json& step, const Arguments& arguments) {
    if (const Json* place = step.Find("layer"))
      return ChildAt(layer_, place->AsInt()).Call(arguments);
    if (step.Find("graph")) return Object::List(RunGraph(step, arguments));
    if (const Json* size = step.Find("expect")) {
      const Value same = Equal(arguments.Get(0).ToSize().ToValue(), Int(size->AsInt()));
      if (same.literal() == nullptr || !Object(same).AsBool()) {
        Assert(same, fmt::format("its code was traced for an inner size of {}", size->AsInt()));
      }
      return Object::List(Values());
    }
    const Origin origin(step["origin"].is_string() ? step["origin"].AsString() : layer_.name());
    return CallFunction(step.At("function").AsString(), arguments, layer_.version());
  }

  Values RunGraph(const Json& step, const Arguments& arguments) {
    Context& context = layer_.context();
    if (layer_.config()["inputs"].is_null() || layer_.config().At("steps").AsArray().size() > 1) {
      Fail<FormatError>("a graph must be the whole model");
    }
    const auto call_layer = [&layer = layer_](int64_t place, const Values& inputs) {
      Layer& child = ChildAt(layer, place);
      const bool takes_list =
          inputs.size() != 1 || Object::FromJson(child.entry()["takes_list"]).AsBool();
      return Object::List(child.Call(takes_list ? Object::List(inputs) : inputs[0]).Flatten())
          .ToValues();
    };
    if (!context.graph) {
      context.graph = std::make_shared<TracedGraph>(context.module.source, step, call_layer);
    }
    Values inputs;
    for (const Object& input : arguments.positional) {
      inputs.push_back(input.tensor().value);
      inputs.insert(inputs.end(), input.tensor().splits.begin(), input.tensor().splits.end());
    }
    return context.graph->Run(inputs);
  }

  Object Decode(const Json& json) const {
    return Object::FromJson(json, [&](const Json& part) -> std::optional<Object> {
      if (!part.Find("@")) return std::nullopt;
      Object found = Find(part["@"], part.At("n").AsInt());
      if (!found.is_tensor()) return found;
      KerasTensor tensor = found.tensor();
      const Object mask = Decode(part["mask"]);
      tensor.mask = mask.is_none() ? Value() : Cast(mask.ToValue(), DType::kBool);
      if (part.Find("splits")) tensor.splits = Decode(part["splits"]).ToValues();
      return tensor;
    });
  }

  Object Find(const Json& kind, int64_t number) const {
    const Source& source = layer_.context().module.source;
    if (kind == "constant") return Literal(source.At(number).value);
    if (kind == "weight") return Weight(static_cast<int>(number), source.At(number).value);
    if (number < 0 || number >= std::ssize(values_))
      Fail<FormatError>("it has no value {}", number);
    return kind == "mask" ? values_[number].tensor().mask : values_[number];
  }

  Layer& layer_;
  Object::Items values_;
};

Object Traced(Layer& layer, const Arguments& arguments) {
  return Replay(layer, arguments.Get(0).Flatten()).Run();
}

void BuildTraced(Layer& layer) {
  layer.RecognizeBy("steps");
  if (layer.lacks_code()) return;
  for (const Json& entry : layer.config().At("layers").AsArray())
    layer.AddChild("layers", entry, true);
}

std::vector<Dims> StateDims(const Layer& cell, Value /*x*/) {
  std::vector<Dims> dims;
  const Object state_sizes = cell.Option("state_sizes");
  for (const Object& size : state_sizes.items()) {
    const std::vector<int64_t> sizes = size.AsInts();
    dims.push_back(DimsOfDeclared({sizes.begin(), sizes.end()}));
  }
  return dims;
}

// Its output need not be one of its states, so the loop carries that in front of them.
SweepResult RunCell(Layer& cell, const Sweep& given) {
  const auto zeros = [&](const Object& size) {
    return Fill(MakeShape({SizeOf(given.x, 0), Ints(size.AsInts())}), 0, cell.dtype());
  };
  Sweep sweep = given;
  const Object state_sizes = cell.Option("state_sizes");
  for (const Object& size : state_sizes.items()) {
    if (given.states.empty()) sweep.states.push_back(zeros(size));
  }
  sweep.states.insert(sweep.states.begin(), zeros(cell.Option("output_size")));
  SweepResult result = Loop(sweep, [&](Value x, Values carried) {
    carried[0] = x;
    Values next = cell.Call(Object::List(carried)).ToValues();
    if (next.size() != carried.size()) Fail<FormatError>("its cell gives {} tensors", next.size());
    return next;
  });
  result.states.erase(result.states.begin());
  return result;
}

constexpr LayerKind kLayers[] = {{"Traced", Traced, kNoAutocast, BuildTraced}};

}  // namespace

LayerTable TracedLayers() { return kLayers; }

const CellKind kTracedCell = {StateDims, RunCell};

void MatchTracedWeights(Layer& layer) {
  const Json* parts = layer.entry().Find("weights");
  const std::vector<Layer::Slot*> slots = SlotsInOrder(layer);
  if (parts == nullptr && layer.slots().empty()) {
    for (const Layer::Child& child : layer.children()) MatchTracedWeights(*child.layer);
    return;
  }
  if (parts == nullptr || parts->AsArray().size() != slots.size()) {
    Fail<UnsupportedError>("{} ({}) does not have the {} weights that its config calls for",
                           layer.class_name(), Quote(layer.name()), slots.size());
  }
  for (size_t i = 0; i < slots.size(); ++i) {
    layer.context().module.source.At(parts->At(i).AsInt());
    slots[i]->part = static_cast<int>(parts->At(i).AsInt());
  }
}

std::vector<LayerSummary> SummaryOfTraced(const Layer& model) {
  std::vector<LayerSummary> summaries;
  for (const Json& row : model.config().At("summary").AsArray()) {
    LayerSummary summary{row.At("name").AsString(), row.At("kind").AsString()};
    summary.parameters = std::clamp<int64_t>(row.At("parameters").AsInt(), 0, int64_t{1} << 40);
    for (const Json& sizes : row.At("shapes").AsArray()) {
      Shape shape;
      for (const Json& size : sizes.AsArray())
        shape.push_back(size.is_null() ? kAnySize : size.AsInt());
      summary.output_shapes.emplace_back(shape);
    }
    summaries.push_back(std::move(summary));
  }
  return summaries;
}

}  // namespace vivace::keras
