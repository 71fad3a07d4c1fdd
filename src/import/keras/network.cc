#include "import/keras/network.h"

#include <algorithm>
#include <set>

#include "base/fail.h"

namespace vivace::keras {
namespace {

// Keras 2 writes an input of a call as [layer, call, output] or [layer, call, output, keywords].
bool IsTriple(const Json& json) {
  if (!json.is_array() || json.AsArray().size() < 3 || json.AsArray().size() > 4) return false;
  return json.At(0).is_string() && json.At(1).is_int();
}

}  // namespace

Network::Network(const Layer& model) : model_(model) {
  const Json::Array& entries = model.config().At("layers").AsArray();
  if (entries.size() != model.children().size()) Fail<FormatError>("its layers cannot be built");
  for (size_t i = 0; i < entries.size(); ++i) {
    Layer* layer = model.children()[i].layer.get();
    if (!layers_.emplace(layer->name(), layer).second)
      Fail<FormatError>("two layers are named {}", Quote(layer->name()));
    for (int64_t call = 0; const Json& node : entries[i].At("inbound_nodes").AsArray()) {
      Step step{layer, {layer->name(), call++}, node};
      ArgumentsOf(step, [&](const Reference& reference) {
        step.needs.push_back(reference.node);
        return Object();
      });
      steps_.push_back(std::move(step));
    }
  }
  Renumber();
  Schedule();
}

Layer& Network::LayerNamed(const std::string& name) const {
  const auto found = layers_.find(name);
  if (found == layers_.end()) Fail<FormatError>("there is no layer named {}", Quote(name));
  return *found->second;
}

Object Network::Ends(std::string_view key, Lookup lookup) const {
  return Object::FromJson(model_.config().At(key), [&](const Json& json) -> std::optional<Object> {
    if (!IsTriple(json)) return std::nullopt;
    return lookup({{json.At(0).AsString(), json.At(1).AsInt()}, json.At(2).AsInt()});
  });
}

Object Network::Names(std::string_view key) const {
  return Ends(key, [](const Reference& reference) { return Object(reference.node.first); });
}

Arguments Network::ArgumentsOf(const Step& step, Lookup lookup) const {
  const bool is_keras3 = step.arguments.Find("args") != nullptr;
  Json keywords = step.arguments["kwargs"];
  const auto resolve = [&](const Json& json) -> std::optional<Object> {
    const bool is_tagged = json["class_name"] == "__keras_tensor__";
    if (is_keras3 ? !is_tagged : !IsTriple(json)) return std::nullopt;
    const Json& triple = is_tagged ? json["config"].At("keras_history") : json;
    if (triple.AsArray().size() == 4) keywords = triple.At(3);
    if (triple.At(0) == "_CONSTANT_VALUE") return Object::FromJson(triple.At(2));
    return lookup({{triple.At(0).AsString(), triple.At(1).AsInt()}, triple.At(2).AsInt()});
  };

  Arguments arguments;
  const Object first =
      Object::FromJson(is_keras3 ? step.arguments["args"] : step.arguments, resolve);
  // Keras 2 wraps a lone input in a list, unless the layer stands for a TensorFlow function.
  const bool is_wrapped = first.is_sequence() && first.items().size() == 1 &&
                          !IsTriple(step.arguments) &&
                          !step.layer->class_name().ends_with("OpLambda");
  arguments.positional = is_keras3 || is_wrapped ? first.items() : Object::Items{first};
  if (const Json given = keywords; given.is_object()) {
    for (const auto& [name, value] : given.AsObject())
      arguments.keywords.emplace_back(name, Object::FromJson(value, resolve));
  }
  return arguments;
}

// Keras 2 counts a nested model's own definition as its call 0, except where that model was built
// late. Every call in the file is referred to, so the lowest number tells which.
void Network::Renumber() {
  const auto note = [&](const NodeId& id) {
    if (model_.version().AtLeast(3) || !LayerNamed(id.first).is_model()) return;
    int64_t& first = first_numbers_.try_emplace(id.first, 1).first->second;
    if (id.second == 0) first = 0;
  };
  for (const Step& step : steps_) std::for_each(step.needs.begin(), step.needs.end(), note);
  Ends("output_layers", [&](const Reference& reference) { return note(reference.node), Object(); });
}

// Keras 3 still counts that way, but only for a functional model among the outputs.
Network::NodeId Network::Resolved(NodeId id, bool is_model_output) const {
  if (const auto first = first_numbers_.find(id.first); first != first_numbers_.end()) {
    id.second = std::max<int64_t>(id.second, first->second) - first->second;
  } else if (is_model_output && id.second > 0 &&
             LayerNamed(id.first).config().Find("input_layers")) {
    --id.second;
  }
  return id;
}

// Keras calls the deepest layers first. The order shows: some layers take the mask off their input.
void Network::Schedule() {
  std::map<NodeId, Step*> steps;
  std::map<NodeId, int> consumers;
  for (Step& step : steps_) {
    steps[step.id] = &step;
    for (NodeId& need : step.needs) ++consumers[need = Resolved(need, false)];
  }
  const auto deepen = [&](const NodeId& id, int depth) {
    if (const auto step = steps.find(id); step != steps.end())
      step->second->depth = std::max(step->second->depth, depth);
  };
  Ends("output_layers",
       [&](const Reference& output) { return deepen(Resolved(output.node, true), 0), Object(); });

  std::vector<Step*> ready;
  for (Step& step : steps_) {
    if (consumers[step.id] == 0) ready.push_back(&step);
  }
  for (size_t i = 0; i < ready.size(); ++i) {  // The list grows on the way.
    for (const NodeId& need : ready[i]->needs) {
      if (ready[i]->depth >= 0) deepen(need, ready[i]->depth + 1);
      if (--consumers[need] == 0 && steps.contains(need)) ready.push_back(steps[need]);
    }
  }
  if (ready.size() != steps_.size()) Fail<FormatError>("its layers feed each other in a cycle");
  std::erase_if(steps_, [](const Step& step) { return step.depth < 0; });
  std::stable_sort(steps_.begin(), steps_.end(),
                   [](const Step& a, const Step& b) { return a.depth > b.depth; });
}

std::vector<Layer*> Network::UsedLayers() const {
  std::vector<Layer*> layers;
  for (const Step& step : steps_) layers.push_back(step.layer);
  return layers;
}

Object Network::Run(const Object::Items& inputs) const {
  const Object::Items names = InputNames().Flatten();
  if (names.size() != inputs.size())
    Fail<FormatError>("it takes {} inputs, but is given {}", names.size(), inputs.size());
  std::map<NodeId, Object::Items> results;
  for (size_t i = 0; i < names.size(); ++i) {
    results[{names[i].AsString(), 0}] = {LayerNamed(names[i].AsString()).Call(inputs[i])};
  }
  const auto find = [&](const Reference& reference, bool is_model_output) {
    const Object::Items& outputs = results[Resolved(reference.node, is_model_output)];
    if (reference.output < 0 || reference.output >= std::ssize(outputs)) {
      Fail<FormatError>("there is no output {} of call {} of layer {}", reference.output,
                        reference.node.second, Quote(reference.node.first));
    }
    return outputs[reference.output];
  };
  for (const Step& step : steps_) {
    const Arguments arguments =
        ArgumentsOf(step, [&](const Reference& input) { return find(input, false); });
    results[step.id] = step.layer->Call(arguments).Flatten();
  }
  return Ends("output_layers", [&](const Reference& output) { return find(output, true); });
}

}  // namespace vivace::keras
