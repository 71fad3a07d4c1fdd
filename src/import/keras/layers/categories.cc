#include "import/keras/layers/categories.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/convert.h"
#include "graph/builder.h"
#include "import/keras/layer_table.h"
#include "ops/array/sequence.h"
#include "ops/control/effects.h"
#include "ops/math/binary.h"
#include "ops/math/bins.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"
#include "ops/text/convert.h"
#include "ops/text/hashing.h"

namespace vivace::keras {
namespace {

Value WithoutUnitAxis(Value x) { return x.rank() > 1 && x.dim(-1) == 1 ? Squeeze(x, {-1}) : x; }

Object Hashing(Layer& layer, const Arguments& arguments) {
  KerasTensor x = UnmaskedInput(arguments);
  const Value given = x.value;
  const int64_t bins = layer.Option("num_bins").AsInt();
  const Object mask = layer.Option("mask_value");
  const bool masks = !mask.is_none() && bins > 1;
  x.value = BucketOf(IsFloat(given.dtype()) ? Cast(given, DType::kInt64) : given,
                     masks ? bins - 1 : bins, layer.Option("salt"));
  if (masks) x.value = Select(Equal(given, mask.ToValue(given.dtype())), Int(0), x.value + Int(1));
  if (layer.version().AtLeast(3) && ModeOf(layer) == OutputMode::kOneHot)
    x.value = WithoutUnitAxis(x.value);
  return Encode(layer, x, bins, OutputTypeOf(layer));
}

Object HashedCrossing(Layer& layer, const Arguments& arguments) {
  const Values inputs = arguments.Get(0, "inputs").ToValues();
  std::vector<RaggedRows> columns;
  for (const Value x : inputs) columns.push_back({Reshape(x, {SizeOf(x, 0), 1})});
  const int64_t bins = layer.Option("num_bins").AsInt();
  const Value ids = HashedCross(columns, bins).values;
  return Encode(layer, {Reshape(ids, ShapeOf(inputs[0]))}, bins, OutputTypeOf(layer));
}

Object CategoryEncoding(Layer& layer, const Arguments& arguments) {
  KerasTensor x = UnmaskedInput(arguments);
  const int64_t depth = layer.Option("num_tokens").Or(layer.Option("max_tokens")).AsInt();
  const Value given = x.value;
  x.value = Cast(given, DType::kInt64);
  if (!layer.version().AtLeast(3)) {
    Assert(And(GreaterEqual(given, Scalar(0, given.dtype())), Less(x.value, Int(depth))),
           fmt::format("its input must be from 0 to {}", depth - 1));
  }
  const Object weights = arguments.Get(1, "count_weights");
  const DType dtype = OutputTypeOf(layer);
  return Encode(layer, x, depth, dtype,
                weights.is_none() ? Value() : Cast(weights.tensor().value, dtype));
}

// What adapt made of its summary, a row of values over a row of their weights: the quantiles.
std::vector<float> BoundariesOfSummary(const Tensor& stored, int64_t bins) {
  if (stored.rank() != 2 || stored.dim(0) != 2)
    Fail<FormatError>("its summary has shape {}", stored.shape());
  const Tensor summary = Converted(stored, DType::kFloat32);
  const int64_t count = summary.dim(1);
  const float* values = summary.data<float>();
  const double step = 1.0 / static_cast<double>(bins);
  if (static_cast<double>(count) * step < 1)
    return {values, values + std::max<int64_t>(count - 1, 0)};

  std::vector<float> shares(count);
  std::partial_sum(values + count, values + 2 * count, shares.begin());
  for (float& share : shares) share /= shares.back();
  std::vector<float> boundaries;
  for (double i = 0; i < std::ceil(1 / step) - 1; ++i) {
    const double share = step + i * step;
    const int64_t above = std::upper_bound(shares.begin(), shares.end(), share) - shares.begin();
    const int64_t below = std::max<int64_t>(above - 1, 0);
    double boundary = values[below];
    if (above > 0 && above < count) {
      const double slope = (values[above] - boundary) / (double{shares[above]} - shares[below]);
      boundary += slope * (share - shares[below]);
    }
    boundaries.push_back(static_cast<float>(boundary));
  }
  return boundaries;
}

Object BoundariesOption(const Layer& layer) {
  return layer.Option("bin_boundaries").Or(layer.Option("bins"));
}

std::vector<float> BoundariesOf(const Layer& layer) {
  if (!layer.slots().empty())
    return BoundariesOfSummary(layer.Stored(*layer.slots()[0]), layer.Count("num_bins"));
  std::vector<float> boundaries;
  for (const Object& boundary : BoundariesOption(layer).Flatten()) {
    boundaries.push_back(static_cast<float>(boundary.AsDouble()));
  }
  return boundaries;
}

Object Discretization(Layer& layer, const Arguments& arguments) {
  KerasTensor x = UnmaskedInput(arguments);
  const bool is_keras3 = layer.version().AtLeast(3);
  const DType dtype = OutputTypeOf(layer, is_keras3 ? DType::kInt32 : DType::kInt64);
  if (!is_keras3 && IsFloat(dtype) && IsFloat(x.value.dtype())) x.value = Cast(x.value, dtype);
  const std::vector<float> boundaries = BoundariesOf(layer);
  x.value = Bucketize(x.value, boundaries);
  return Encode(layer, x, std::ssize(boundaries) + 1, dtype);
}

void BuildDiscretization(Layer& layer) {
  ModeOf(layer);
  if (BoundariesOption(layer).is_none()) layer.AddWeight("summary", /*trainable=*/false);
}

void CheckMode(Layer& layer) { ModeOf(layer); }

constexpr LayerKind kLayers[] = {
    {"CategoryEncoding", CategoryEncoding, LayerKind::kNoAutocast, CheckMode},
    {"Discretization", Discretization, LayerKind::kNoAutocast, BuildDiscretization},
    {"HashedCrossing", HashedCrossing, LayerKind::kNoAutocast, CheckMode},
    {"Hashing", Hashing, LayerKind::kNoAutocast, CheckMode},
};

}  // namespace

LayerTable CategoryLayers() { return kLayers; }

OutputMode ModeOf(const Layer& layer) {
  const std::string mode = layer.Option("output_mode", "int");
  if (mode == "int") return OutputMode::kInt;
  if (mode == "one_hot") return OutputMode::kOneHot;
  if (mode == "multi_hot" || mode == "binary") return OutputMode::kMultiHot;
  if (mode == "count") return OutputMode::kCount;
  const bool has_vocabulary =
      layer.class_name().ends_with("Lookup") || layer.class_name() == "TextVectorization";
  if ((mode == "tf_idf" || mode == "tf-idf") && has_vocabulary) return OutputMode::kTfIdf;
  Fail<UnsupportedError>("output_mode {} is not computed", Quote(mode));
}

DType OutputTypeOf(const Layer& layer, DType usual) {
  const Json& policy = layer.config()["dtype"];
  const Json& name = policy.is_object() ? policy["config"]["name"] : policy;
  const std::optional<DType> dtype = name.is_string() ? DTypeNamed(name.AsString()) : std::nullopt;
  if (dtype && IsInteger(*dtype)) return *dtype;
  return ModeOf(layer) == OutputMode::kInt ? usual : layer.dtype();
}

KerasTensor Encode(const Layer& layer, const KerasTensor& ids, int64_t depth, DType dtype,
                   Value count_weights) {
  const OutputMode mode = ModeOf(layer);
  if (mode == OutputMode::kInt) return {.value = Cast(ids.value, dtype), .splits = ids.splits};
  const auto one_hot = [&](Value x) { return Cast(OneHot(x, Int(depth)), dtype); };
  if (mode == OutputMode::kOneHot)
    return {.value = one_hot(WithoutUnitAxis(ids.value)), .splits = ids.splits};

  const bool binary = mode == OutputMode::kMultiHot;
  const BincountOptions options = {dtype, count_weights, binary};
  if (!ids.splits.empty()) {
    if (ids.splits.size() > 1 || ids.value.rank() > 1) {
      Fail<UnsupportedError>("it counts a ragged tensor only if that has two axes");
    }
    return {Bincount(RaggedRows{ids.value, ids.splits[0]}, Int(depth), options)};
  }
  if (ids.value.rank() <= 2) return {Bincount(ids.value, Int(depth), options)};
  // Keras 3 takes more axes, and then counts along axis 1, not the last.
  const Value hot =
      count_weights ? one_hot(ids.value) * ExpandDims(count_weights, -1) : one_hot(ids.value);
  return {Reduce(binary ? ReduceFn::kMax : ReduceFn::kSum, hot, {1})};
}

void RefuseSparse(const KerasTensor& tensor) {
  if (tensor.sparse) Fail<UnsupportedError>("it takes sparse ids. Declare that input ragged");
}

KerasTensor UnmaskedInput(const Arguments& arguments) {
  const Object::Items inputs = arguments.Get(0, "inputs").Flatten();
  if (inputs.size() != 1) Fail<FormatError>("it takes one input, but is given {}", inputs.size());
  RefuseSparse(inputs[0].tensor());
  return {.value = inputs[0].tensor().value, .splits = inputs[0].tensor().splits};
}

Value BucketOf(Value x, int64_t buckets, const Object& salt) {
  if (salt.is_none()) return HashBucketFast(AsString(x), buckets);
  const std::vector<int64_t> key = salt.AsInts();
  if (key.empty() || key.size() > 2) Fail<FormatError>("its salt has {} numbers", key.size());
  return HashBucketStrong(AsString(x), buckets,
                          {static_cast<uint64_t>(key.front()), static_cast<uint64_t>(key.back())});
}

}  // namespace vivace::keras
