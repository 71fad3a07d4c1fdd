#include "import/keras/weights.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "import/keras/parts.h"

namespace vivace::keras {
namespace {

using Slots = std::vector<Layer::Slot*>;

void Append(const Slots& more, Slots& slots) {
  slots.insert(slots.end(), more.begin(), more.end());
}

// Lists a slot once, even if a wrapper has it as well.
class Lister {
 public:
  // Layer by layer, as a model lists its weights.
  Slots InOrder(const Layer& layer) {
    if (!layer.version().AtLeast(3) && !layer.is_model()) return TrainableFirst(layer);
    Slots slots;
    for (const auto& slot : layer.slots()) {
      if (seen_.insert(slot.get()).second) slots.push_back(slot.get());
    }
    for (const Layer::Child& child : layer.children()) {
      Append(layer.version().standalone ? TrainableFirst(*child.layer) : InOrder(*child.layer),
             slots);
    }
    return slots;
  }

  // As an HDF5 file has them. So freezing a layer of a nested model moves its weights to the end.
  Slots TrainableFirst(const Layer& layer) {
    if (layer.version().AtLeast(3) && !layer.Option("trainable", true)) return InOrder(layer);
    auto [slots, frozen] = Partition(layer);
    Append(frozen, slots);
    return slots;
  }

 private:
  std::pair<Slots, Slots> Partition(const Layer& layer) {
    const bool is_frozen = !layer.Option("trainable", true);
    Slots trainable;
    Slots frozen;
    for (const auto& slot : layer.slots()) {
      if (seen_.insert(slot.get()).second)
        (slot->trainable && !is_frozen ? trainable : frozen).push_back(slot.get());
    }
    for (const Layer::Child& child : layer.children()) {
      const auto inner = Partition(*child.layer);
      Append(inner.first, trainable);
      Append(inner.second, frozen);
    }
    // In Keras 2 a frozen layer freezes all within it, whatever their own flags say.
    if (!is_frozen || layer.version().AtLeast(3)) return {trainable, frozen};
    Append(frozen, trainable);
    return {{}, trainable};
  }

  std::set<const Layer::Slot*> seen_;
};

bool HasComponent(std::string_view path, std::string_view name) {
  return fmt::format("/{}", path).find(fmt::format("/{}/", name)) != std::string::npos;
}

void FindOpenLayers(Layer& layer, std::vector<Layer*>& open) {
  if (layer.accepts_any_weights()) open.push_back(&layer);
  for (const Layer::Child& child : layer.children()) FindOpenLayers(*child.layer, open);
}

// Nothing says how many weights a custom layer has. If there is one such layer, and the others have
// none, all are its own. Otherwise each takes those that have its name in their path.
void GiveToOpenLayers(Layer& top, std::vector<Stored>& weights, bool others_have_none) {
  std::vector<Layer*> open;
  FindOpenLayers(top, open);
  for (Layer* layer : open) {
    std::erase_if(weights, [&](const Stored& weight) {
      const bool is_own =
          (open.size() == 1 && others_have_none) || HasComponent(weight.name, layer->name());
      if (is_own) Adopt(*layer, weight);
      return is_own;
    });
  }
}

using Pairs = std::vector<std::pair<const Layer*, Layer*>>;

void FindTwins(Layer& layer, Twins& twins, Pairs& pairs) {
  if (const Layer* first = twins.Find(layer)) return pairs.push_back({first, &layer});
  for (const Layer::Child& child : layer.children()) FindTwins(*child.layer, twins, pairs);
}

void Assign(Layer& layer, Slots slots, std::vector<Stored> weights) {
  GiveToOpenLayers(layer, weights, slots.empty());
  const size_t declared = slots.size();
  Pairs pairs;
  if (Twins twins; declared > weights.size()) FindTwins(layer, twins, pairs);
  for (const auto& pair : pairs) {
    for (Layer::Slot* slot : SlotsInOrder(*pair.second)) std::erase(slots, slot);
  }
  if (slots.size() != weights.size()) {
    Fail<FormatError>("{} ({}) has {} weights, but the file holds {} for it", layer.class_name(),
                      Quote(layer.name()), declared, weights.size());
  }
  for (size_t i = 0; i < slots.size(); ++i) slots[i]->part = weights[i].part;
  for (const auto& [first, later] : pairs) later->ShareWeightsOf(*first);
}

struct Group {
  std::string_view layer;
  std::vector<Stored> weights;
};

std::vector<Group> GroupByLayer(const std::vector<Stored>& weights) {
  std::vector<Group> groups;
  for (const auto& [name, part] : weights) {
    const std::string_view layer = name.substr(0, name.find(parts::kLayerEnd));
    if (groups.empty() || groups.back().layer != layer) groups.push_back({layer});
    groups.back().weights.push_back({name.substr(std::min(name.size(), layer.size() + 2)), part});
  }
  return groups;
}

// Keras pairs layers and groups in order, as weights may come from a model whose layers were
// numbered differently. Only a layer that may or may not have weights is paired by its name.
void MatchGroups(Layer& model, const std::vector<Group>& groups) {
  auto group = groups.begin();
  for (const Layer::Child& child : model.children()) {
    Layer& layer = *child.layer;
    const Slots slots = Lister().TrainableFirst(layer);
    const bool is_named = group != groups.end() && group->layer == layer.name();
    if (slots.empty() && !is_named) continue;
    Assign(layer, slots, group == groups.end() ? std::vector<Stored>() : (group++)->weights);
  }
  if (group != groups.end()) {
    Fail<FormatError>("the file has weights for {}, which no layer takes", Quote(group->layer));
  }
}

void FindLeaves(Layer& layer, std::multimap<std::string, Layer*, std::less<>>& leaves) {
  if (!layer.is_model()) return static_cast<void>(leaves.emplace(layer.name(), &layer));
  for (const Layer::Child& child : layer.children()) FindLeaves(*child.layer, leaves);
}

void MatchNames(Layer& model, const std::vector<Stored>& weights) {
  std::multimap<std::string, Layer*, std::less<>> leaves;
  FindLeaves(model, leaves);
  std::map<std::string_view, std::vector<Stored>> groups;
  for (const Stored& weight : weights) {
    std::string_view rest = weight.name;
    const auto first = [&] { return rest.substr(0, rest.find('/')); };
    // The name of a layer may itself hold slashes.
    const auto owner = [&] {
      for (size_t end = rest.rfind('/'); end != 0 && end != rest.npos;
           end = rest.rfind('/', end - 1)) {
        if (leaves.contains(rest.substr(0, end))) return rest.substr(0, end);
      }
      return std::string_view();
    };
    for (int depth = 0; owner().empty(); rest.remove_prefix(first().size() + 1)) {
      if (first() == rest || ++depth > 64)
        Fail<FormatError>("no layer takes the weight {}", Quote(weight.name));
    }
    groups[owner()].push_back(weight);
  }
  for (const auto& [name, layer] : leaves) {
    if (const Layer* first = leaves.lower_bound(name)->second; first != layer) {
      layer->ShareWeightsOf(*first);
    } else {
      Assign(*layer, Lister().TrainableFirst(*layer), groups[name]);
    }
  }
}

}  // namespace

std::vector<Layer::Slot*> SlotsInOrder(const Layer& layer) { return Lister().InOrder(layer); }

const Layer* Twins::Find(const Layer& layer) {
  const Layer* first =
      firsts_.try_emplace({layer.class_name(), layer.name()}, &layer).first->second;
  return first != &layer ? first : nullptr;
}

void Adopt(Layer& layer, const Stored& weight) {
  layer.AddWeight(std::string(weight.name));
  layer.slots().back()->part = weight.part;
}

void MatchWeights(Layer& model) {
  const Source& source = model.context().module.source;
  std::vector<Stored> weights;
  for (int part = 0; part < std::ssize(source.parts); ++part) {
    const std::string_view name = source.parts[part].name;
    if (name.starts_with(parts::kWeight))
      weights.push_back({name.substr(parts::kWeight.size()), part});
  }
  const std::string_view layout = source.Text(parts::kLayout);
  if (layout == parts::kByPath) {
    MatchByPath(model, weights);
  } else if (layout == parts::kByName) {
    MatchNames(model, weights);
  } else if (layout == parts::kByLayer && model.is_model()) {
    MatchGroups(model, GroupByLayer(weights));
  } else {
    Assign(model, SlotsInOrder(model), weights);
  }
}

}  // namespace vivace::keras
