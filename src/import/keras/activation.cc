#include "import/keras/activation.h"

#include "graph/builder.h"
#include "import/keras/function_table.h"
#include "import/keras/layers/custom.h"
#include "ops/math/binary.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"
#include "ops/nn/normalize.h"

namespace vivace::keras {
namespace {

// The function's name, without the package of a registered one. Empty for a layer.
std::string FunctionName(const Layer& layer, std::string_view key) {
  const Json& option = layer.config()[key];
  if (option.is_null()) return "linear";
  if (option["class_name"] == "__lambda__") return "<lambda>";
  const Json& name = option["class_name"] == "function" ? option["config"] : option;
  if (name.is_object()) return "";
  return name.AsString().substr(name.AsString().rfind('>') + 1);
}

}  // namespace

std::optional<Activation> FusableActivation(std::string_view name, const Version& version) {
  constexpr std::pair<std::string_view, Activation> kActivations[] = {
      {"linear", {Activation::kLinear}},
      {"relu", {Activation::kRelu}},
      {"relu6", Activation::Clamp(0, 6)},
      {"hard_tanh", Activation::Clamp(-1, 1)},
      {"leaky_relu", Activation::LeakyRelu(0.2)},
      {"elu", Activation::Elu()},
      {"selu", Activation::Selu()},
      {"sigmoid", {Activation::kSigmoid}},
      {"sparse_sigmoid", Activation::HardSigmoid(0.5)},
      {"tanh", {Activation::kTanh}},
      {"softplus", {Activation::kSoftplus}},
      {"softsign", {Activation::kSoftsign}},
      {"silu", {Activation::kSilu}},
      {"swish", {Activation::kSilu}},
      {"hard_silu", {Activation::kHardSilu}},
      {"hard_swish", {Activation::kHardSilu}},
      {"gelu", {Activation::kGelu}},
      {"mish", {Activation::kMish}},
      {"exponential", {Activation::kExp}},
  };
  if (name == "hard_sigmoid") return Activation::HardSigmoid(version.AtLeast(3) ? 1.0 / 6 : 0.2);
  for (const auto& [known, activation] : kActivations) {
    if (name == known) return activation;
  }
  return std::nullopt;
}

std::optional<Activation> FusableActivation(const Layer& layer, std::string_view key) {
  const std::string name = FunctionName(layer, key);
  if (layer.context().custom_layers.contains(name)) return std::nullopt;
  return FusableActivation(name, layer.version());
}

void BuildActivations(Layer& layer) {
  for (const char* key : {"activation", "recurrent_activation"}) {
    const std::string name = FunctionName(layer, key);
    if (name.empty()) {
      layer.AddChild(key, layer.config()[key]);
    } else if (!FusableActivation(layer, key) && !HasFunction("activations." + name) &&
               !layer.context().custom_layers.contains(name)) {
      Fail<UnsupportedError>("the code of its activation {} is not in the file", Quote(name));
    }
  }
}

Value Activate(Layer& layer, std::string_view key, Value x) {
  if (Layer* child = layer.FindChild(key)) return child->Call(x).ToValue();
  if (const auto activation = FusableActivation(layer, key)) return Activate(x, *activation);
  const std::string name = FunctionName(layer, key);
  const CustomLayers& custom = layer.context().custom_layers;
  if (const auto found = custom.find(name); found != custom.end()) {
    return CallCustom(found->second,
                      {.name = name, .class_name = name, .inputs = {x}, .masks = {{}}})
        .ToValue();
  }
  return CallFunction("activations." + name, {{x}}, layer.version()).ToValue();
}

Value GeneralRelu(Value x, double negative_slope, const Object& max_value, double threshold) {
  if (threshold == 0 && max_value.is_none()) {
    return negative_slope == 0 ? Relu(x) : Activate(x, Activation::LeakyRelu(negative_slope));
  }
  Value y = x;
  if (threshold != 0)
    y = Select(LessEqual(x, Scalar(threshold, x.dtype())), Scalar(0, x.dtype()), x);
  if (!max_value.is_none()) y = Activate(y, Activation::Clamp(0, max_value.AsDouble()));
  return negative_slope == 0 ? y : y - negative_slope * Relu(threshold - x);
}

Value SoftmaxOver(Value x, const Shape& axes) {
  if (axes.size() == 1) return Softmax(x, static_cast<int>(axes[0]));
  const Value powers = Exp(x - Reduce(ReduceFn::kMax, x, axes, true));
  return powers / Sum(powers, axes, true);
}

Value MaskedSoftmax(Value x, const Shape& axes, Value mask, const Version& version) {
  if (!mask) return SoftmaxOver(x, axes);
  constexpr double kVeryNegative = -1e9;
  const Value zero = Scalar(0, x.dtype());
  const Value floor = Scalar(kVeryNegative, x.dtype());
  const Value masked =
      version.AtLeast(3, 13) ? Select(mask, x, floor) : x + Select(mask, zero, floor);
  Value y = SoftmaxOver(masked, axes);
  if (version.AtLeast(3, 10)) return Select(mask, y, zero);
  if (axes.size() == 1 || x.dtype() != DType::kFloat32) return y;
  // Keras takes exp(x - logsumexp(x)) here. Where all is masked, rounding makes each weight 1.
  const Value any = Reduce(ReduceFn::kMax, Greater(masked, floor / 2), axes, true);
  return Select(any, y, Scalar(1, x.dtype()));
}

}  // namespace vivace::keras
