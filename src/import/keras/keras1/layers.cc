// Layers that Keras 2 dropped. Two have names that no file has, which upgrade.cc gives them.

#include "import/keras/layers/common.h"
#include "ops/math/matmul.h"

namespace vivace::keras {
namespace {

Value Affine(const Layer& layer, Value x, const std::string& suffix) {
  const Value y = MatMul(x, layer.Weight("kernel" + suffix, Dims{x.dim(-1), x.dim(-1)}));
  const Value bias = layer.OptionalWeight("bias" + suffix, Dims{x.dim(-1)});
  return bias ? y + bias : y;
}

Value Highway(Layer& layer, Value x) {
  const Value gate = Sigmoid(Affine(layer, x, "_carry"));
  return gate * Activate(layer, "activation", Affine(layer, x, "")) + (1 - gate) * x;
}

void BuildHighway(Layer& layer) {
  layer.RecognizeBy("W_regularizer");
  for (const char* name : {"kernel", "kernel_carry"}) layer.AddWeight(name);
  if (!layer.Option("bias", true)) return;
  for (const char* name : {"bias", "bias_carry"}) layer.AddWeight(name);
}

Value MaxoutDense(Layer& layer, Value x) {
  const Value y = Einsum("bi,fio->bfo", {x, layer.Weight("kernel")});
  const Value bias = layer.OptionalWeight("bias", y.dims().From(1));
  return Reduce(ReduceFn::kMax, bias ? y + bias : y, {1});
}

void BuildMaxoutDense(Layer& layer) {
  layer.RecognizeBy("nb_feature");
  layer.AddWeight("kernel");
  if (layer.Option("bias", true)) layer.AddWeight("bias");
}

Value ParametricSoftplus(Layer& layer, Value x) {
  return Activate(x * layer.Weight("betas"), {Activation::kSoftplus}) * layer.Weight("alphas");
}

void BuildParametricSoftplus(Layer& layer) {
  layer.RecognizeBy("alpha_init");
  for (const char* name : {"alphas", "betas"}) layer.AddWeight(name);
}

Value SRelu(Layer& layer, Value x) {
  const Value left = layer.Weight("t_left");
  const Value width = Abs(layer.Weight("t_right"));
  return left + Minimum(Relu(x - left), width) - layer.Weight("a_left") * Relu(left - x) +
         layer.Weight("a_right") * Relu(x - left - width);
}

void BuildSRelu(Layer& layer) {
  layer.RecognizeBy("t_left_init");
  for (const char* name : {"t_left", "a_left", "t_right", "a_right"}) layer.AddWeight(name);
}

// Mode 1 normalizes each row, and mode 2 by the batch at hand. Neither reads the saved statistics.
Value Normalization(Layer& layer, Value x) {
  const double epsilon = layer.Option("epsilon", 1e-3);
  const bool by_row = layer.Option("mode", 1) == 1;
  if (!layer.version().AtLeast(1, 1) && layer.version().patch < 8) {
    Fail<UnsupportedError>("its mode is computed only from Keras 1.0.8 on");
  }
  const int kept = ResolveAxis(by_row ? -1 : layer.Option("axis", -1), x.rank());
  Shape axes;
  std::vector<Size> sizes(x.rank(), 1);
  sizes[kept] = -1;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if ((axis == kept) == by_row) axes.push_back(axis);
  }
  const Value centered = x - Mean(x, axes, true);
  const Value spread = Sqrt(Mean(Square(centered), axes, true) + epsilon) + (by_row ? epsilon : 0);
  return centered / spread * Reshape(layer.Weight("gamma"), sizes) +
         Reshape(layer.Weight("beta"), sizes);
}

void BuildNormalization(Layer& layer) {
  for (const char* name : {"gamma", "beta"}) layer.AddWeight(name);
  for (const char* name : {"running_mean", "running_std"}) layer.AddWeight(name, false);
}

Object Cosine(Layer& layer, const Arguments& arguments) {
  const Values x = arguments.Get(0, "inputs").ToValues();
  const Shape axes = layer.Option("axes").AsAxes();
  if (x.size() != 2 || axes.empty()) Fail<FormatError>("it takes two inputs and their axes");
  const auto dot = [&](int a, int b) {
    return BatchDot(x[a], x[b], static_cast<int>(axes[0]), static_cast<int>(axes.back()));
  };
  return ExpandDims(dot(0, 1) / Maximum(Sqrt(dot(0, 0) * dot(1, 1)), Scalar(1e-7, x[0].dtype())),
                    1);
}

constexpr LayerKind kLayers[] = {
    {"BatchNormalizationOfKeras1", Normalization, kKeepsMask, BuildNormalization},
    {"CosineOfKeras1", Cosine},
    {"Highway", Highway, kNeedsFloats, BuildHighway},
    {"MaxoutDense", MaxoutDense, kNeedsFloats, BuildMaxoutDense},
    {"ParametricSoftplus", ParametricSoftplus, kKeepsMask, BuildParametricSoftplus},
    {"SReLU", SRelu, kKeepsMask, BuildSRelu},
};

}  // namespace

LayerTable Keras1Layers() { return kLayers; }

}  // namespace vivace::keras
