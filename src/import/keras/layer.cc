#include "import/keras/layer.h"

#include <algorithm>
#include <cstring>

#include "base/fail.h"
#include "base/limits.h"
#include "graph/builder.h"
#include "import/keras/activation.h"
#include "import/keras/keras1/keras1.h"
#include "import/keras/layer_table.h"
#include "import/keras/lora.h"
#include "import/keras/parts.h"
#include "import/keras/quantized.h"
#include "ops/math/unary.h"

namespace vivace::keras {
namespace {

// Reads an option with `accessor`, and names it if it is of the wrong kind.
template <typename T, typename Accessor>
T Read(const Layer& layer, std::string_view key, const Object& fallback, Accessor accessor) {
  try {
    return (layer.Option(key).Or(fallback).*accessor)();
  } catch (const Error&) {
    RethrowWithContext(key);
  }
}

std::string NameIn(const Json& entry) {
  for (const Json& name : {entry["name"], entry["config"]["name"], entry.At("class_name")}) {
    if (name.is_string()) return name.AsString();
  }
  return entry["class_name"].AsString();
}

}  // namespace

Layer::Layer(Context& context, Json entry)
    : context_(context),
      entry_(std::move(entry)),
      class_name_(entry_.At("class_name").AsString()),
      name_(NameIn(entry_)) {}

std::shared_ptr<Layer> Layer::Make(Context& context, const Json& entry) {
  // A Bidirectional layer makes its inner one twice, so a nest of them doubles at each level.
  CheckNodeCount(std::ssize(context.layers));
  std::shared_ptr<Layer> layer(new Layer(context, entry));
  try {
    layer->Build();
  } catch (const UnsupportedError& error) {
    layer->refusal_ = error.what();
  } catch (const Error&) {
    RethrowWithContext("layer " + Quote(layer->name()));
  }
  if (layer->lacks_code() || !layer->refusal_.empty()) {
    layer->slots_.clear();
    layer->children_.clear();
    layer->AcceptAnyWeights();
  }
  context.layers.push_back(layer);
  return layer;
}

void Layer::Build() {
  kind_ = KindOf(*this);
  if (kind_ == nullptr) return;
  ReadPolicy();
  if (kind_->build != nullptr) kind_->build(*this);
  if (!quantization_.empty()) DeclareScales(*this, slots_);
  DeclareLoraFactors(*this, slots_);
  if (!accepts_any_weights_ && children_.empty()) BuildActivations(*this);
}

void Layer::ReadPolicy() {
  const Json& policy = config()["dtype"];
  const Json& name = policy.is_object() ? policy["config"]["name"] : policy;
  std::string given = name.is_string() ? name.AsString() : "";
  if (const Json& mode = policy["config"]["mode"]; !mode.is_null()) {
    quantization_ = mode.AsString();
    given = policy["config"].At("source_name").AsString();
  } else if (const size_t from = given.find("_from_"); from != std::string::npos) {
    quantization_ = given.substr(0, from);
    given.erase(0, from + std::strlen("_from_"));
  }
  const bool can_be_quantized = (kind_->traits & LayerKind::kQuantizable) != 0;
  if (policy["class_name"] == "DTypePolicyMap" || (!quantization_.empty() && !can_be_quantized)) {
    Fail<UnsupportedError>("it was quantized by Keras. Save the model before calling quantize");
  }
  if (given == "float16" || given == "mixed_float16") narrow_ = DType::kFloat16;
  if (given == "bfloat16" || given == "mixed_bfloat16") narrow_ = DType::kBFloat16;
  if (given == "float32" || narrow_) dtype_ = DType::kFloat32;
  if (given == "float64") dtype_ = DType::kFloat64;
}

bool Layer::is_model() const { return kind_ != nullptr && (kind_->traits & LayerKind::kModel); }

bool Layer::Option(std::string_view key, bool fallback) const {
  return Read<bool>(*this, key, fallback, &Object::AsBool);
}
int64_t Layer::Option(std::string_view key, int fallback) const {
  return Read<int64_t>(*this, key, fallback, &Object::AsInt);
}
double Layer::Option(std::string_view key, double fallback) const {
  return Read<double>(*this, key, fallback, &Object::AsDouble);
}
std::string Layer::Option(std::string_view key, const char* fallback) const {
  return Read<std::string>(*this, key, fallback, &Object::AsString);
}

int64_t Layer::Count(std::string_view key) const { return Counts(key, 1)[0]; }

Shape Layer::Counts(std::string_view key, int count) const {
  const Json& option = config()[key];
  std::vector<int64_t> numbers = Read<std::vector<int64_t>>(*this, key, 0, &Object::AsInts);
  if (numbers.size() == 1) numbers.assign(count, int64_t{numbers[0]});
  std::erase_if(numbers, [](int64_t number) { return number < 1 || number > INT32_MAX; });
  if (std::ssize(numbers) != count) {
    Fail<FormatError>("{} is {}, but must be {} above zero", key, option.Excerpt(),
                      count == 1 ? "an integer" : fmt::format("{} integers", count));
  }
  return {numbers.begin(), numbers.end()};
}

void Layer::AddWeight(std::string name, bool trainable) {
  slots_.push_back(std::make_shared<Slot>(Slot{std::move(name), trainable}));
}

Layer& Layer::AddChild(std::string attribute, const Json& entry, bool in_list) {
  children_.push_back({std::move(attribute), in_list, Make(context_, entry)});
  return *children_.back().layer;
}

void Layer::ShareWeightsOf(const Layer& twin) {
  const bool is_alike = children_.size() == twin.children_.size() &&
                        (accepts_any_weights_ || slots_.size() == twin.slots_.size());
  if (!is_alike) Fail<FormatError>("two different layers are named {}", Quote(name_));
  slots_ = twin.slots_;
  path_ = twin.path_;
  for (size_t i = 0; i < children_.size(); ++i)
    children_[i].layer->ShareWeightsOf(*twin.children_[i].layer);
}

void Layer::RecognizeBy(std::string_view key) {
  if (config().Find(key) == nullptr) kind_ = nullptr;
}

Value Layer::OptionalWeight(std::string_view name, const std::optional<Dims>& expected) const {
  const auto stored = [&](std::string_view key) {
    const auto slot = std::ranges::find(slots_, key, &Slot::name);
    if (slot == slots_.end()) return Value();
    const Value weight = vivace::Weight((*slot)->part, Stored(**slot));
    return IsFloat(weight.dtype()) ? Cast(weight, dtype()) : weight;
  };
  Value weight = version().AtLeast(2) ? Value() : Keras1Weight(*this, name, stored);
  if (!weight) weight = stored(name);
  if (weight && expected && !Unify(*expected, weight.dims())) {
    Fail<FormatError>("its {} has shape {} in the file, but the architecture needs {}", name,
                      weight.dims(), *expected);
  }
  return weight && IsFloat(weight.dtype()) ? WithLora(*this, name, weight) : weight;
}

Value Layer::Weight(std::string_view name, const std::optional<Dims>& expected) const {
  const Value weight = OptionalWeight(name, expected);
  if (!weight) Fail<FormatError>("it has no weight {}", Quote(name));
  return weight;
}

std::optional<std::string_view> Layer::Asset(std::string_view file) const {
  if (!path_) return std::nullopt;
  const std::string part = fmt::format("{}{}{}", parts::kAsset, *path_, file);
  const Source& source = context_.module.source;
  return source.Find(part) < 0 ? std::nullopt : std::optional(source.Text(part));
}

Layer* Layer::FindChild(std::string_view attribute) const {
  for (const Child& child : children_) {
    if (child.attribute == attribute) return child.layer.get();
  }
  return nullptr;
}

int Layer::StateVariable(size_t index, const Shape& shape) {
  std::vector<Variable>& variables = context_.module.variables;
  while (variables_.size() <= index) {
    variables_.push_back(static_cast<int>(variables.size()));
    variables.push_back({fmt::format("{}/state_{}", name_, index), Tensor::Zeros(dtype(), shape)});
  }
  return variables_[index];
}

}  // namespace vivace::keras
