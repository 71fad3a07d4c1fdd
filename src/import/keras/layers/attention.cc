#include <algorithm>
#include <cmath>

#include "import/keras/layers/common.h"
#include "import/keras/layers/noise.h"
#include "ops/array/sequence.h"
#include "ops/math/matmul.h"
#include "ops/nn/normalize.h"

namespace vivace::keras {
namespace {

// Of two masks that may be null.
Value Both(Value a, Value b) { return a && b ? And(a, b) : a ? a : b; }
Value Expanded(Value mask, int axis) {
  return mask ? ExpandDims(Cast(mask, DType::kBool), axis) : mask;
}

// (1, queries, keys): how far each query is past each key.
Value Distances(Value query, Value key, int axis) {
  return ExpandDims(ExpandDims(Iota(SizeOf(query, axis)), 1) - Iota(SizeOf(key, axis)), 0);
}

Value WithDropout(const Layer& layer, Value weights) {
  return layer.context().training ? Dropout(weights, layer.Option("dropout", 0.0)) : weights;
}

Value PairSums(Value query, Value key) { return ExpandDims(query, -2) + ExpandDims(key, -3); }

Value LuongScores(const Layer& layer, Value query, Value key) {
  const Value scale = layer.OptionalWeight("scale", Dims{});
  const auto scaled = [&](Value x) { return scale ? x * scale : x; };
  if (layer.Option("score_mode", "dot") == "dot") return scaled(MatMul(query, key, {.b = true}));
  return Sum(Tanh(scaled(PairSums(query, key))), {-1}) *
         layer.Weight("concat_score_weight", Dims{});
}

Value BahdanauScores(const Layer& layer, Value query, Value key) {
  const Value scale = layer.OptionalWeight("scale", Dims{query.dim(-1)});
  const Value features = Tanh(PairSums(query, key));
  return Sum(scale ? features * scale : features, {-1});
}

template <Value (*kScores)(const Layer&, Value, Value)>
Object DenseAttention(Layer& layer, const Arguments& arguments) {
  const Values inputs = arguments.Get(0, "inputs").ToValues();
  if (inputs.size() != 2 && inputs.size() != 3)
    Fail<FormatError>("it takes a query, a value and perhaps a key");
  const Value query = inputs[0];
  const Value key = inputs.back();
  const Value zero = Scalar(0, query.dtype());
  Value mask = Expanded(MaskOf(arguments, 1), -2);
  if (layer.Option("causal", false) || arguments.Get("use_causal_mask").AsBool()) {
    mask = Both(mask, GreaterEqual(Distances(query, key, -2), Int(0)));
  }
  Value scores = kScores(layer, query, key);
  if (mask) scores = scores + Select(mask, zero, Scalar(-1e9, query.dtype()));
  Value weights = Softmax(scores);
  if (mask && layer.version().AtLeast(3, 16)) weights = Select(mask, weights, zero);
  weights = WithDropout(layer, weights);

  KerasTensor result{MatMul(weights, inputs[1]), MaskOf(arguments, 0)};
  if (result.mask) result.value = Select(ExpandDims(result.mask, -1), result.value, zero);
  if (layer.version().DropsMasksOfLists()) result.mask = {};
  return arguments.Get("return_attention_scores").AsBool() ? Object::Tuple({result, weights})
                                                           : result;
}

void BuildDenseAttention(Layer& layer) {
  layer.RecognizeBy("use_scale");
  if (layer.Option("use_scale", false)) layer.AddWeight("scale");
  if (layer.Option("score_mode", "dot") != "dot") layer.AddWeight("concat_score_weight");
}

// Multiplies the last `axes` of x with the first of a kernel, as one matrix product.
Value Project(const Layer& layer, const std::string& name, Value x, int axes) {
  const Value kernel = layer.Weight(name + "_dense/kernel");
  if (kernel.rank() < axes || x.rank() < axes ||
      !Unify(kernel.dims().Sub(0, axes), x.dims().From(x.rank() - axes))) {
    Fail<FormatError>("its {} kernel has shape {}, which does not fit {}", name, kernel.dims(),
                      x.dims());
  }
  const Dims outputs = kernel.dims().From(axes);
  const int64_t inputs = Product(kernel.dims().Sub(0, axes)).value();
  std::vector<Size> sizes = SizesOf(x, 0, x.rank() - axes);
  sizes.emplace_back(inputs);
  Value y = MatMul(Reshape(x, sizes), Reshape(kernel, {inputs, -1}));
  if (const Value bias = layer.OptionalWeight(name + "_dense/bias", outputs))
    y = y + Reshape(bias, {-1});
  sizes.pop_back();
  for (const Dim size : outputs) sizes.emplace_back(size.value());
  return Reshape(y, sizes);
}

// Einsum's letters for projections of shape (batch, ..., heads, features), and for their scores.
struct Letters {
  Letters(const Object& attention_axes, int rank)
      : query(std::string("abcdefgh").substr(0, rank)), key(query) {
    Shape axes;
    for (int axis = 1; axis < rank - 2; ++axis) axes.push_back(axis);
    if (!attention_axes.is_none()) axes = attention_axes.AsAxes();
    std::string attending;
    std::string attended;
    for (const int64_t given : axes) {
      const int axis = ResolveAxis(given, rank - 1);
      attending += query[axis];
      attended += key[axis] = static_cast<char>('p' + axis);
      softmax_axes.push_back(-softmax_axes.size() - 1);
    }
    for (int axis = 0; axis < rank - 1; ++axis) {
      if (query[axis] == key[axis]) scores += query[axis];
    }
    scores += attending + attended;
  }

  std::string query;
  std::string key;
  std::string scores;
  Shape softmax_axes;
};

struct HeadInputs {
  HeadInputs(const Layer& layer, const Arguments& arguments)
      : query(arguments.Get(0, "query")),
        value(arguments.Get(1, "value")),
        key(arguments.Get(2, "key").Or(value)) {
    const auto mask_of = [&](const char* name, const Object& input) {
      const Object given = arguments.Get(name);
      if (given.is_tensor()) return given.ToValue();
      return layer.version().AtLeast(2, 10) ? input.tensor().mask : Value();
    };
    const bool strips_masks =
        layer.version().AtLeast(3, 8) && layer.class_name() == "MultiHeadAttention";
    query_mask = strips_masks ? query.tensor().mask : mask_of("query_mask", query);
    mask = Both(Expanded(query_mask, -1), Expanded(mask_of("value_mask", value), -2));
    if (!arguments.Get(2, "key").is_none())
      mask = Both(mask, Expanded(mask_of("key_mask", key), -2));
    const auto distances = [&] { return Distances(query.ToValue(), value.ToValue(), 1); };
    if (arguments.Get("use_causal_mask").AsBool())
      mask = Both(mask, GreaterEqual(distances(), Int(0)));
    if (const Object window = layer.Option("sliding_window"); !window.is_none()) {
      mask = Both(mask, Less(Abs(distances()), Int(window.AsInt())));
    }
    if (const Object given = arguments.Get("attention_mask"); !given.is_none()) {
      mask = Both(mask, Cast(given.ToValue(), DType::kBool));
    }
    // Keras takes the masks off the very tensors that it was given, so later layers see none.
    if (strips_masks) query.tensor().mask = value.tensor().mask = key.tensor().mask = {};
  }

  Object query;
  Object value;
  Object key;
  Value query_mask;
  Value mask;  // (batch, queries, keys), or null.
};

Object MultiHeadAttention(Layer& layer, const Arguments& arguments) {
  const bool has_dropout = layer.Option("dropout", 0.0) > 0;
  const HeadInputs inputs(layer, arguments);
  const Value query = Project(layer, "query", inputs.query.ToValue(), 1);
  Value key = Project(layer, "key", inputs.key.ToValue(), 1);
  Value value = Project(layer, "value", inputs.value.ToValue(), 1);
  if (const int64_t sharing = (query.dim(-2) / key.dim(-2)).value(); sharing > 1) {
    key = Repeat(key, -2, sharing);
    value = Repeat(value, -2, sharing);
  }

  const Letters letters(layer.Option("attention_axes"), query.rank());
  const Value scores = Einsum(fmt::format("{},{}->{}", letters.query, letters.key, letters.scores),
                              {query * (1 / std::sqrt(query.size(-1))), key});
  Value mask = inputs.mask;
  while (mask && mask.rank() < scores.rank())
    mask = ExpandDims(mask, -2 * letters.softmax_axes.size() - 1);
  // Where it can, Keras 3 takes a fused path, on which a query that may see nothing sees all alike.
  const bool returns_scores = arguments.Get("return_attention_scores").AsBool();
  const bool is_fused =
      layer.version().AtLeast(3, 7) && !has_dropout && !returns_scores && query.rank() == 4;
  const Value weights = is_fused && mask
                            ? Softmax(Select(mask, scores, Scalar(-1e30, scores.dtype())))
                            : MaskedSoftmax(scores, letters.softmax_axes, mask, layer.version());

  Value heads = Einsum(fmt::format("{},{}->{}", letters.scores, letters.key, letters.query),
                       {WithDropout(layer, weights), value});
  if (layer.Option("use_gate", false))
    heads = heads * Sigmoid(Project(layer, "gate", inputs.query.ToValue(), 1));
  const KerasTensor result{Project(layer, "output", heads, 2), inputs.query_mask};
  return returns_scores ? Object::Tuple({result, weights}) : result;
}

void BuildHeads(Layer& layer) {
  layer.RecognizeBy(layer.class_name() == "MultiHeadAttention" ? "key_dim" : "num_key_value_heads");
  for (const std::string name : {"query", "key", "gate", "value", "output"}) {
    if (name == "gate" && !layer.Option("use_gate", false)) continue;
    layer.AddWeight(name + "_dense/kernel");
    if (layer.Option("use_bias", true)) layer.AddWeight(name + "_dense/bias");
  }
}

constexpr LayerKind kLayers[] = {
    {"AdditiveAttention", DenseAttention<BahdanauScores>, 0, BuildDenseAttention},
    {"Attention", DenseAttention<LuongScores>, 0, BuildDenseAttention},
    {"GroupQueryAttention", MultiHeadAttention, 0, BuildHeads},
    {"GroupedQueryAttention", MultiHeadAttention, 0, BuildHeads},
    {"MultiHeadAttention", MultiHeadAttention, 0, BuildHeads},
};

}  // namespace

LayerTable AttentionLayers() { return kLayers; }

}  // namespace vivace::keras
