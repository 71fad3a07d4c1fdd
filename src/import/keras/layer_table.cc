#include "import/keras/layer_table.h"

#include <map>

#include "import/keras/layers/custom.h"
#include "import/keras/layers/op.h"

namespace vivace::keras {
namespace {

const std::map<std::string_view, const LayerKind*>& BuiltInKinds() {
  static const auto kKinds = [] {
    std::map<std::string_view, const LayerKind*> kinds;
    for (const LayerTable table : {
             ActivationLayers(),    AttentionLayers(),        CategoryLayers(),
             AudioLayers(),         ConvolutionLayers(),      CoreLayers(),
             FeatureColumnLayers(), FeatureSpaceLayers(),     ImageLayers(),
             Keras1Layers(),        LocallyConnectedLayers(), LambdaLayers(),
             LookupLayers(),        MergingLayers(),          ModelLayers(),
             NoiseLayers(),         NormalizationLayers(),    OpLayers(),
             PoolingLayers(),       RecurrentLayers(),        ReshapingLayers(),
             TracedLayers(),        WrapperLayers(),
         }) {
      for (const LayerKind& kind : table) kinds[kind.class_name] = &kind;
    }
    return kinds;
  }();
  return kKinds;
}

// A user's class may have the name of a built-in one. Newer files say where each came from.
bool IsFromKeras(const Json& entry) {
  if (!entry["module"].is_string()) return !entry["registered_name"].is_string();
  const std::string& module = entry["module"].AsString();
  const std::string package = module.substr(0, module.find('.'));
  return package == "keras" || package == "tf_keras" || package == "tensorflow";
}

}  // namespace

const LayerKind* KindOf(const Layer& layer) {
  if (const LayerKind* custom = CustomKindOf(layer)) return custom;
  if (!IsFromKeras(layer.entry())) return nullptr;
  if (const LayerKind* operation = OperationKindOf(layer)) return operation;
  const auto found = BuiltInKinds().find(layer.class_name());
  return found == BuiltInKinds().end() ? nullptr : found->second;
}

std::vector<std::string_view> LayerNames() {
  std::vector<std::string_view> names;
  for (const auto& kind : BuiltInKinds()) names.push_back(kind.first);
  std::erase_if(names, [](auto name) { return name == "Traced" || name.ends_with("OfKeras1"); });
  return names;
}

std::string SnakeCase(std::string_view class_name) {
  const auto lower = [&](size_t i) {
    return i < class_name.size() && class_name[i] >= 'a' && class_name[i] <= 'z';
  };
  std::string name;
  for (size_t i = 0; i < class_name.size(); ++i) {
    const bool upper = class_name[i] >= 'A' && class_name[i] <= 'Z';
    if (upper && i > 0 && (lower(i - 1) || lower(i + 1))) name += '_';
    name += upper ? static_cast<char>(class_name[i] - 'A' + 'a') : class_name[i];
  }
  return name;
}

}  // namespace vivace::keras
