#include "import/keras/import.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "graph/builder.h"
#include "import/keras/inputs.h"
#include "import/keras/keras1/keras1.h"
#include "import/keras/layers/traced.h"
#include "import/keras/network.h"
#include "import/keras/parts.h"
#include "import/keras/weights.h"
#include "import/tensorflow/traced_graph.h"
#include "ops/math/unary.h"

namespace vivace {
namespace keras {
namespace {

bool IsFunctional(const Layer& layer) {
  return layer.is_model() && layer.config().Find("input_layers");
}

// Everything that stands in the way of a model, to be reported at once.
class Obstacles {
 public:
  void Find(const Layer& layer) {
    if (!seen_.insert(&layer).second) return;
    const std::string label = fmt::format("{} ({})", layer.class_name(), Quote(layer.name()));
    if (layer.lacks_code()) {
      lacking_ += (lacking_count_++ == 0 ? "" : ", ") + label;
    } else if (!layer.refusal().empty()) {
      refused_ += fmt::format("\n  {}: {}", label, layer.refusal());
    } else if (IsFunctional(layer)) {
      for (const Layer* used : Network(layer).UsedLayers()) Find(*used);
    } else {
      for (const Layer::Child& child : layer.children()) Find(*child.layer);
    }
  }

  void ThrowIfAny() const {
    if (lacking_count_ == 0 && refused_.empty()) return;
    std::string message;
    if (lacking_count_ > 0) {
      message = fmt::format("it uses {} layer{} whose code is not in the file: {}.\n",
                            lacking_count_, lacking_count_ == 1 ? "" : "s", lacking_);
    }
    if (!refused_.empty())
      message += fmt::format("{}layers that cannot be computed:{}\n",
                             message.empty() ? "it has " : "It also has ", refused_);
    Fail<UnsupportedError>(
        "{}If you have their Python code, this writes one file that every language opens:\n"
        "  vivace export MODEL -o model.vivace --python python --import layers.py\n"
        "In Python, pass the classes as custom_objects=..., or without Keras write "
        "custom_layers=...",
        message);
  }

 private:
  std::set<const Layer*> seen_;
  int lacking_count_ = 0;
  std::string lacking_;
  std::string refused_;
};

Nesting NestingOf(const Object& outputs) {
  int count = 0;
  const auto describe = [](const auto& self, const Object& nest) -> Nesting {
    if (nest.kind() == Object::kInt) return {.output = static_cast<int>(nest.AsInt())};
    Nesting nesting{.kind = nest.kind() == Object::kTuple ? Nesting::kTuple : Nesting::kList};
    if (nest.kind() == Object::kDict) nesting = {.kind = Nesting::kDict, .keys = nest.keys()};
    for (const Object& item : nest.items()) nesting.children.push_back(self(self, item));
    return nesting;
  };
  return describe(describe, outputs.Map([&](const Object&) { return Object(count++); }));
}

// An output is named by its key in a dict, or else by its layer, with a number if that repeats.
std::vector<std::string> OutputNames(const Layer& model, const Object& outputs) {
  const size_t count = outputs.Flatten().size();
  const Layer& last = model.children().empty() ? model : *model.children().back().layer;
  std::vector<std::string> names(count, last.name());
  if (IsTraced(model) && model.config().Find("output_names")) {
    for (size_t i = 0; i < count; ++i)
      names[i] = model.config().At("output_names").At(i).AsString();
  } else if (outputs.kind() == Object::kDict && outputs.keys().size() == count) {
    names = outputs.keys();
    std::sort(names.begin(), names.end());
  } else if (IsFunctional(model)) {
    const Object::Items layers = Network(model).OutputNames().Flatten();
    for (size_t i = 0; i < std::min(count, layers.size()); ++i) names[i] = layers[i].AsString();
  }
  std::set<std::string> taken;
  for (std::string& name : names) {
    const std::string stem = name;
    for (int number = 1; !taken.insert(name).second; ++number)
      name = fmt::format("{}_{}", stem, number);
  }
  return names;
}

TensorSpec AddOutput(std::string name, const Object& output, Values& values) {
  const KerasTensor tensor = output.is_tensor() ? output.tensor() : KerasTensor{output.ToValue()};
  values.push_back(Cast(tensor.value, tensor.narrow.value_or(tensor.value.dtype())));
  TensorSpec spec = SpecOf(std::move(name), values.back());
  for (const Value splits : tensor.splits) {
    values.push_back(splits);
    ++spec.ragged_rank;
    if (spec.shape) spec.shape->Insert(0, kAnySize);
  }
  return spec;
}

// The outputs of some of the model's own layers, by name.
void FetchLayers(const Layer& model, const Json& names, Signature& signature, Values& values) {
  for (const Json& name : names.AsArray()) {
    const auto child = std::ranges::find_if(model.children(), [&](const Layer::Child& one) {
      return name == one.layer->name() && one.layer->first_output();
    });
    if (child == model.children().end()) {
      Fail<FormatError>("outputs=... names {}, which is not a layer that it calls", name.Excerpt());
    }
    signature.outputs.push_back(AddOutput(name.AsString(), *child->layer->first_output(), values));
  }
  signature.nesting = FlatNesting(signature.outputs.size());
}

Function BuildFunction(Layer& model) {
  Function function{{.name = "serving_default"}, std::make_unique<Graph>()};
  Signature& signature = function.signature;
  Builder builder(*function.graph);
  const Object::Items inputs = AddInputs(model, signature.inputs);
  function.needs_input_names = inputs.size() > 1 && NeedsInputNames(model);
  const Object result = model.Call(inputs.size() == 1 ? inputs[0] : Object::List(inputs));
  Values values;
  if (const Source& source = model.context().module.source; source.Find(parts::kOutputs) >= 0) {
    FetchLayers(model, Json::Parse(source.Text(parts::kOutputs)), signature, values);
  } else {
    const std::vector<std::string> names = OutputNames(model, result);
    for (const Object& output : result.Flatten()) {
      signature.outputs.push_back(AddOutput(names[signature.outputs.size()], output, values));
    }
    signature.nesting = NestingOf(result);
  }
  builder.SetOutputs(values);
  return function;
}

std::vector<LayerSummary> Summarize(const Layer& model) {
  std::vector<LayerSummary> summaries;
  for (const Layer::Child& child : model.children()) {
    const Layer& layer = *child.layer;
    LayerSummary summary{layer.name(), layer.class_name(), layer.output_shapes()};
    for (const Layer::Slot* slot : SlotsInOrder(layer))
      summary.parameters += layer.Stored(*slot).size();
    summaries.push_back(std::move(summary));
  }
  return summaries;
}

// A variable of a traced graph is a constant until the graph is seen to write it.
void ImportTraced(Layer& model) {
  Module& module = model.context().module;
  for (int part = 0; part < std::ssize(module.source.parts); ++part) {
    if (module.source.parts[part].name.starts_with(parts::kWeight)) module.weights.push_back(part);
  }
  MatchTracedWeights(model);
  module.layers = SummaryOfTraced(model);
  module.functions.push_back(BuildFunction(model));
  const std::shared_ptr<TracedGraph>& graph = model.context().graph;
  while (graph && module.variables.size() < graph->variables().size()) {
    module.variables = graph->variables();
    module.functions[0] = BuildFunction(model);
  }
}

void Import(Module& module, const CustomLayers& custom_layers) {
  const Source& source = module.source;
  Context context{module, custom_layers, Version::Parse(source.Text(parts::kVersion))};
  context.version.theano = source.Text(parts::kBackend) == "theano";
  const Json config = Json::Parse(source.Text(parts::kConfig));
  const std::shared_ptr<Layer> model = Layer::Make(
      context, context.version.AtLeast(2, 2) ? config : Upgraded(config, context.version));
  Obstacles obstacles;
  obstacles.Find(*model);
  obstacles.ThrowIfAny();
  if (IsTraced(*model)) return ImportTraced(*model);

  MatchWeights(*model);
  for (const Layer::Slot* slot : SlotsInOrder(*model)) module.weights.push_back(slot->part);
  if (!module.weights.empty() && source.parts[module.weights[0]].value.dtype() == DType::kFloat64) {
    context.default_float = DType::kFloat64;
  }
  module.functions.push_back(BuildFunction(*model));
  module.layers = Summarize(*model);
}

}  // namespace
}  // namespace keras

void FetchKerasLayers(Source& source, std::span<const std::string> names) {
  if (source.Find(keras::parts::kOutputs) >= 0) Fail<FormatError>("its outputs are chosen already");
  source.AddText(std::string(keras::parts::kOutputs),
                 Json(Json::Array(names.begin(), names.end())).Dump());
}

Module ImportKeras(Source source, const CustomLayers& custom_layers) {
  Module module{.source = std::move(source), .default_batch_size = 32};
  module.format = module.source.Text(keras::parts::kContainer);
  if (module.format.starts_with("Keras")) {
    module.writer = fmt::format("Keras {}", module.source.Text(keras::parts::kVersion));
  }
  try {
    keras::Import(module, custom_layers);
  } catch (const InputError& error) {
    // With no input given yet, shapes that do not fit are the file's own.
    throw FormatError(error.what());
  }
  return module;
}

}  // namespace vivace
