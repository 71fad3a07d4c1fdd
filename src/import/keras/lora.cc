#include "import/keras/lora.h"

#include <algorithm>

#include "import/keras/parts.h"
#include "ops/math/binary.h"
#include "ops/math/matmul.h"

namespace vivace::keras {
namespace {

// An inner layer with no config of its own, such as a projection of MultiHeadAttention, has its
// scale under "lora_scales", by the name of the weight. from_keras puts that there.
std::optional<double> ScaleOf(const Layer& layer, std::string_view weight) {
  if (const Json* scale = layer.config()["lora_scales"].Find(weight)) return scale->AsDouble();
  const double rank = layer.Option("lora_rank", 0.0);
  if (rank == 0 || (weight != "kernel" && weight != "embeddings")) return std::nullopt;
  return layer.Option("lora_alpha", rank) / rank;
}

std::string FactorName(std::string_view weight, char letter) {
  return fmt::format("{}:lora_{}", weight, letter);
}

}  // namespace

void DeclareLoraFactors(const Layer& layer, std::vector<std::shared_ptr<Layer::Slot>>& slots) {
  if (!layer.config().Find("lora_rank") && !layer.config().Find("lora_scales")) return;
  if (layer.context().module.source.Text(parts::kLayout) == parts::kByPath) return;
  for (const auto& adapted : std::vector(slots)) {
    if (!ScaleOf(layer, adapted->name)) continue;
    adapted->trainable = false;
    // They follow the other weights of the same inner layer.
    const std::string owner = adapted->name.substr(0, adapted->name.rfind('/') + 1);
    const auto last = std::find_if(slots.rbegin(), slots.rend(),
                                   [&](const auto& slot) { return slot->name.starts_with(owner); });
    const auto factor = [&](char letter) {
      return std::make_shared<Layer::Slot>(Layer::Slot{FactorName(adapted->name, letter)});
    };
    slots.insert(last.base(), {factor('a'), factor('b')});
  }
}

Value WithLora(const Layer& layer, std::string_view name, Value weight) {
  if (weight.rank() < 2) return weight;
  Dims dims = weight.dims();
  dims.back() = Dim();
  const Value a = layer.OptionalWeight(FactorName(name, 'a'), dims);
  const std::optional<double> scale = a ? ScaleOf(layer, name) : std::nullopt;
  if (!scale) return weight;
  const Value b = layer.Weight(FactorName(name, 'b'), Dims{a.dim(-1), weight.dim(-1)});
  return weight + MatMul(a, b) * *scale;
}

}  // namespace vivace::keras
