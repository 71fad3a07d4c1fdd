#include "import/keras/layers/categories.h"
#include "import/keras/layers/common.h"
#include "import/keras/quantized.h"
#include "ops/array/gather.h"
#include "ops/math/matmul.h"

namespace vivace::keras {
namespace {

Value Dense(Layer& layer, Value x) {
  const int64_t units = layer.Count("units");
  const Value y = layer.quantization().empty()
                      ? MatMul(x, layer.Weight("kernel", Dims{x.dim(-1), units}))
                      : QuantizedProduct(layer, "...a,ab->...b", x, {units});
  return BiasAndActivate(layer, y, units);
}

// The kernel is rounded to -1, 0 or 1.
Value TernaryDense(Layer& layer, Value x) {
  const int64_t units = layer.Count("units");
  const Value kernel = layer.Weight("kernel", Dims{x.dim(-1), units});
  const Value scale = ReduceAll(ReduceFn::kMean, Abs(kernel));
  const Object threshold = layer.Option("threshold");
  const Value kept = Greater(Abs(kernel), threshold.Or(scale * 0.5).ToValue(x.dtype()));
  const Value ternary = Unary(UnaryFn::kSign, kernel) * Cast(kept, x.dtype());
  return BiasAndActivate(layer, MatMul(x, threshold.is_none() ? ternary * scale : ternary), units);
}

void BuildEinsumDense(Layer& layer) {
  layer.AddWeight("kernel");
  if (!layer.Option("bias_axes").is_none()) layer.AddWeight("bias");
}

std::vector<int64_t> OutputSizes(const Layer& layer) {
  std::vector<int64_t> sizes;
  for (const Object& size : layer.Option("output_shape").Flatten())
    sizes.push_back(size.Or(1).AsInt());
  return sizes;
}

Value EinsumDense(Layer& layer, Value x) {
  const std::string equation = layer.Option("equation").AsString();
  Value y = layer.quantization().empty() ? Einsum(equation, {x, layer.Weight("kernel")})
                                         : QuantizedProduct(layer, equation, x, OutputSizes(layer));
  if (const Value bias = layer.OptionalWeight("bias", std::nullopt)) y = Add(y, bias);
  return Activate(layer, "activation", y);
}

void BuildEmbedding(Layer& layer) {
  layer.AddWeight("embeddings");
  if (!layer.Option("tie_weights", true)) layer.AddWeight("reverse_embeddings");
  if (layer.Option("sparse", false)) Fail<UnsupportedError>("its output is sparse");
}

// Keras 2 refuses an id that is out of range. 3.0 to 3.2 take the nearest row, and later releases
// count a negative id from the end.
Value RowsOf(Value table, Value ids, const Version& version) {
  if (ids.dtype() != DType::kInt64) ids = Cast(ids, DType::kInt32);
  if (version.AtLeast(3, 3)) return Gather(table, ids, {.out_of_range = OutOfRange::kCountFromEnd});
  if (!version.AtLeast(3)) return Gather(table, ids);
  return Gather(table, Activate(ids, Activation::Clamp(0, static_cast<double>(table.size(0) - 1))));
}

Object Embedding(Layer& layer, const Arguments& arguments) {
  const KerasTensor input = arguments.Get(0, "inputs").tensor();
  RefuseSparse(input);
  const Value ids = input.value;
  const auto rows_of = [&](Value table) { return RowsOf(table, ids, layer.version()); };
  const Dims dims = {layer.Count("input_dim"), layer.Count("output_dim")};
  const Value rows = layer.quantization().empty() ? rows_of(layer.Weight("embeddings", dims))
                                                  : QuantizedRows(layer, rows_of);
  KerasTensor output{.value = rows, .splits = input.splits};
  if (layer.Option("mask_zero", false)) output.mask = NotEqual(ids, Scalar(0, ids.dtype()));
  return output;
}

Object ReversibleEmbedding(Layer& layer, const Arguments& arguments) {
  if (!arguments.Get(1, "reverse").AsBool()) return Embedding(layer, arguments);
  const Value x = InputOf(arguments);
  const Value logits = layer.Option("tie_weights", true)
                           ? MatMul(x, Transpose(layer.Weight("embeddings"), {1, 0}))
                           : MatMul(x, layer.Weight("reverse_embeddings"));
  const Object cap = layer.Option("logit_soft_cap");
  return cap.is_none() ? logits : Tanh(logits / cap.AsDouble()) * cap.AsDouble();
}

Object Masking(Layer& layer, const Arguments& arguments) {
  const Value x = InputOf(arguments);
  const Value differs = NotEqual(x, layer.Option("mask_value").Or(0).ToValue(x.dtype()));
  const Value mask = Reduce(ReduceFn::kMax, differs, {-1});
  return KerasTensor{Select(ExpandDims(mask, -1), x, Scalar(0, x.dtype())), mask};
}

Object Identity(Layer& layer, const Arguments& arguments) {
  if (layer.version().AtLeast(3)) return PassThrough(layer, arguments);
  return PassThrough(layer, arguments).Map([](const Object& input) -> Object {
    return KerasTensor{.value = input.tensor().value, .splits = input.tensor().splits};
  });
}

// These two belong to keras.applications.
Value LayerScale(Layer& layer, Value x) { return x * layer.Weight("gamma", Dims{x.dim(-1)}); }

void BuildLayerScale(Layer& layer) {
  layer.RecognizeBy("projection_dim");
  layer.AddWeight("gamma");
}

Object CustomScaleLayer(Layer& layer, const Arguments& arguments) {
  const Values inputs = arguments.Get(0).ToValues();
  if (inputs.size() != 2) Fail<FormatError>("it takes two inputs, but is given {}", inputs.size());
  return inputs[0] + inputs[1] * layer.Option("scale").AsDouble();
}

constexpr unsigned kLikeDense = kKeepsMask | kMapsRagged | kNeedsFloats;

constexpr LayerKind kLayers[] = {
    {"ActivityRegularization", PassThrough},
    {"AddLoss", PassThrough, kNoAutocast},
    {"AddMetric", PassThrough, kNoAutocast, [](Layer& layer) { layer.AcceptAnyWeights(); }},
    {"CustomScaleLayer", CustomScaleLayer, 0, [](Layer& layer) { layer.RecognizeBy("scale"); }},
    {"Dense", Dense, kLikeDense | kQuantizable, BuildKernelAndBias},
    {"EinsumDense", EinsumDense, kNeedsFloats | kQuantizable, BuildEinsumDense},
    {"Embedding", Embedding, kQuantizable, BuildEmbedding},
    {"Identity", Identity},
    {"LayerScale", LayerScale, 0, BuildLayerScale},
    {"Masking", Masking},
    {"ReversibleEmbedding", ReversibleEmbedding, 0, BuildEmbedding},
    {"TernaryDense", TernaryDense, kLikeDense, BuildKernelAndBias},
};

}  // namespace

LayerTable CoreLayers() { return kLayers; }

}  // namespace vivace::keras
