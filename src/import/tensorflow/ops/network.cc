#include <cfloat>
#include <limits>

#include "import/tensorflow/ops/families.h"
#include "ops/array/rearrange.h"
#include "ops/nn/beam_search.h"
#include "ops/nn/convolution.h"
#include "ops/nn/normalize.h"
#include "ops/nn/pooling.h"
#include "ops/nn/unpool.h"
#include "ops/ragged/ragged.h"
#include "ops/text/split.h"

namespace vivace::tensorflow {
namespace {

// Where an op's data_format puts the channels. vivace computes with them last.
class Layout {
 public:
  Layout(const Call& op, int rank) : rank_(rank) {
    const std::string format = op.Text("data_format");
    if (format == "NCHW_VECT_C") Fail<UnsupportedError>("its data_format is {}", format);
    channels_first_ = format.starts_with("NC") || format == "CHANNELS_FIRST";
  }

  Value In(Value x) const {
    x = EnsureShape(x, Shape::Filled(rank_, kAnySize));
    return channels_first_ ? MoveAxis(x, 1, -1) : x;
  }
  Value Out(Value y) const { return channels_first_ ? MoveAxis(y, -1, 1) : y; }
  Value Spatial(Value sizes) const { return Slice(sizes, 0, first(), first() + rank_ - 2); }

  // Of a list with an entry for each axis, which must be `neutral` for the batch and the channels.
  Shape Spatial(const Shape& all, int64_t neutral = 1) const {
    if (all.empty()) return all;
    if (all.size() != rank_) Fail<InputError>("{} does not have {} entries", all, rank_);
    if (all[0] != neutral || all[channels_first_ ? 1 : rank_ - 1] != neutral) {
      Fail<UnsupportedError>("{} moves over the batch or the channels", all);
    }
    return all.Sub(first(), first() + rank_ - 2);
  }

  Window WindowOf(const Call& op, const Shape& strides) const {
    Shape margins[2];
    const std::vector<int64_t> listed = op.Ints("explicit_paddings");
    for (size_t i = 0; i < listed.size(); ++i) margins[i % 2].push_back(listed[i]);
    return {.strides = Spatial(strides),
            .dilations = Spatial(op.Sizes("dilations")),
            .same = op.Text("padding") == "SAME",
            .before = Spatial(margins[0], 0),
            .after = Spatial(margins[1], 0)};
  }
  Window WindowOf(const Call& op) const { return WindowOf(op, op.Sizes("strides")); }

 private:
  int first() const { return channels_first_ ? 2 : 1; }

  int rank_;
  bool channels_first_;
};

template <Value (*kConvolve)(Value, Value, const Window&)>
Results Convolution(const Call& op) {
  if (op.Int("batch_dims", 1) != 1) Fail<UnsupportedError>("it has several batch axes");
  const Layout layout(op, std::max(op.Sizes("strides").size(), 3));
  return layout.Out(kConvolve(layout.In(op[0]), op[1], layout.WindowOf(op)));
}

template <int kRank>
Results TransposedConvolution(const Call& op) {
  const Layout layout(op, kRank);
  const Value sizes = op[0].shape() == Shape{kRank - 2} ? op[0] : layout.Spatial(op[0]);
  return layout.Out(ConvolveTransposed(layout.In(op[2]), op[1], sizes, layout.WindowOf(op)));
}

template <Value (*kPool)(Value, const Shape&, const Window&), int kRank>
Results Pool(const Call& op) {
  const Layout layout(op, kRank);
  const Shape taps = layout.Spatial(op.count() > 1 ? op.KnownSizes(1) : op.Sizes("ksize"));
  const Window window =
      op.count() > 1 ? layout.WindowOf(op, op.KnownSizes(2)) : layout.WindowOf(op);
  return layout.Out(kPool(layout.In(op[0]), taps, window));
}

// The window along one of the spatial axes.
Window Along(int axis, const Window& window) {
  const Window whole = window.Completed(2);
  return {{whole.strides[axis]}, {whole.dilations[axis]}, whole.same};
}

// Each maximum comes with its row-major place in its picture, or in the whole batch.
Results PoolWithPlaces(const Call& op) {
  const Layout layout(op, 4);
  const Value x = layout.In(op[0]);
  const Shape taps = layout.Spatial(op.Sizes("ksize"));
  const Maxima maxima = MaxPoolWithTaps(x, taps, layout.WindowOf(op));
  const auto position = [&](int axis, Value tap) {
    const Value under =
        SlidingWindows(Iota(SizeOf(x, 1 + axis)), 0, taps[axis], Along(axis, layout.WindowOf(op)));
    const Value windows =
        Reshape(Iota(SizeOf(under, 0)), axis == 0 ? Ints({-1, 1, 1}) : Ints({-1, 1}));
    return Gather(Flat(under), windows * Int(taps[axis]) + tap);
  };
  const Value tap = Cast(maxima.taps, DType::kInt64);
  Value row = position(0, tap / Int(taps[1]));
  if (op.Flag("include_batch_in_index")) {
    row = row + Reshape(Iota(SizeOf(x, 0)), {-1, 1, 1, 1}) * SizeOf(x, 1);
  }
  const Value pixel = row * SizeOf(x, 2) + position(1, Binary(BinaryFn::kMod, tap, Int(taps[1])));
  return {maxima.values,
          AsAsked(op, "Targmax", pixel * SizeOf(x, 3) + Iota(SizeOf(x, 3)), DType::kInt64)};
}

// The largest sum of a pixel and its tap of the filter. TensorFlow builds erosion on this too.
Results Dilation(const Call& op) {
  const Layout layout(op, 4);
  const Value filter = op.Ranked(1, 3);
  Window window = layout.WindowOf(op);
  window.dilations = layout.Spatial(op.Sizes("rates"));
  Value x = layout.In(op[0]);
  const Value outside = Like(x, -std::numeric_limits<double>::infinity());
  for (const int axis : {1, 0}) {
    x = SlidingWindows(x, 1 + axis, filter.size(axis), Along(axis, window), outside);
  }
  const Value lowest = Like(x, x.dtype() == DType::kFloat64 ? -DBL_MAX : -FLT_MAX);
  return Maximum(Reduce(ReduceFn::kMax, x + ExpandDims(filter, 1), {2, 4}), lowest);
}

Results BiasAdd(const Call& op) {
  if (!op.Text("data_format").starts_with("NC")) return op[0] + op.Ranked(1, 1);
  return MoveAxis(MoveAxis(op[0], 1, -1) + op.Ranked(1, 1), -1, 1);
}

// In training it uses the moments of the batch, which is also how layer and instance norms are
// written.
Results BatchNorm(const Call& op) {
  const int rank = op.Text("data_format").size() == 5 ? 5 : 4;
  const Layout layout(op, rank);
  const Value x = Cast(layout.In(op[0]), op[1].dtype());
  const double epsilon = op.Float("epsilon", 1e-4);
  Results results = {Value(), op[3], op[4]};
  if (op.Flag("is_training", true)) {
    const Shape axes = Shape{0, 1, 2, 3}.Sub(0, rank - 1);
    const Value mean = Mean(x, axes);
    const Value variance = Mean(Square(x - mean), axes);
    const Value count = Cast(SizeOf(Flat(x), 0) / SizeOf(x, -1), x.dtype());
    const Value unbiased = variance * (count / Maximum(count - 1, Like(x, 1)));
    const double share = op.Float("exponential_avg_factor", 1);
    results[1] = share == 1 ? mean : op[3] * (1 - share) + mean * share;
    results[2] = share == 1 ? unbiased : op[4] * (1 - share) + unbiased * share;
    // With the channels left where they are, Keras 2's layer norm is one over the last axes.
    const bool first = op.Text("data_format").starts_with("NC");
    Shape others = {0, 1, 2, 3, 4};
    others.Erase(first ? 1 : rank - 1);
    const auto spread = [&](Value channels) {
      for (int axis = 2; first && axis < rank; ++axis) channels = ExpandDims(channels, -1);
      return channels;
    };
    const Value standard =
        Standardize(Cast(op.Ranked(0, rank), x.dtype()), others.Sub(0, rank - 1), epsilon);
    results[0] = Cast(standard * spread(op[1]) + spread(op[2]), op[0].dtype());
  } else {
    const Value scale = op[1] * Rsqrt(op[4] + epsilon);
    results[0] = layout.Out(Cast(x * scale + (op[2] - op[3] * scale), op[0].dtype()));
  }
  results.resize(6, op.Refuse(Refusal::kUnsupported, "its reserved outputs are for gradients"));
  return results;
}

Results GlobalBatchNorm(const Call& op) {
  Value scale = Rsqrt(op[2] + op.Float("variance_epsilon", 0));
  if (op.Flag("scale_after_normalization")) scale = scale * op[4];
  return op[0] * scale + (op[3] - op[1] * scale);
}

Results LocalResponseNorm(const Call& op) {
  const Value x = op.Ranked(0, 4);
  const Value channels = Iota(SizeOf(x, 3));
  const Value near =
      LessEqual(Abs(ExpandDims(channels, 1) - channels), Int(op.Int("depth_radius", 5)));
  const Value energy = MatMul(Square(x), Cast(near, x.dtype()));
  return x *
         Pow(energy * op.Float("alpha", 1) + op.Float("bias", 1), Like(x, -op.Float("beta", 0.5)));
}

Results CrossEntropy(Value logits, Value labels) {
  return {Neg(Sum(labels * LogSoftmax(logits), {-1})), Softmax(logits) - labels};
}

Results SparseCrossEntropy(const Call& op) {
  const Value classes = SizeOf(op[0], -1);
  return CrossEntropy(op[0], Cast(OneHot(Gather(Iota(classes), op[1]), classes), op[0].dtype()));
}

// The likeliest class at each step, without blanks, as a sparse tensor with a row for each
// sequence.
Results DecodeGreedily(const Call& op) {
  const Value logits = MoveAxis(op.Ranked(0, 3), 0, 1);
  const Value best = ArgMax(logits, 2);
  const Value live = Less(Iota(SizeOf(logits, 1)), ExpandDims(op.Int64(1), 1));
  const Value blank =
      Binary(BinaryFn::kFloorMod, Int(op.Int("blank_index", -1)), SizeOf(logits, 2));
  Value kept = And(live, NotEqual(best, blank));
  if (op.Flag("merge_repeated")) {
    kept = And(kept, NotEqual(best, Slice(PadAxis(best, 1, Int(1), Int(0), Int(-1)), 1, 0, -1)));
  }
  const Value labels = GatherNd(best, Where(kept));
  const SparsePlaces places =
      PlacesOf({labels, SplitsOfLengths(Sum(Cast(kept, DType::kInt64), {1}))});
  const Value scores = Select(live, Reduce(ReduceFn::kMax, logits, {2}), Like(logits, 0));
  return {places.indices, labels, places.dense_shape, Neg(Sum(scores, {1}, true))};
}

// Gives the indices of each path, then their labels, then their shapes.
Results DecodeByBeam(const Call& op) {
  const BeamSearchOptions options = {op.Int("beam_width"), op.Int("top_paths"),
                                     op.Flag("merge_repeated", true)};
  const LikeliestPaths found = SearchBeam(MoveAxis(op.Ranked(0, 3), 0, 1), op[1], options);
  Values parts[3];
  for (int64_t path = 0; path < options.paths; ++path) {
    const Value lengths = At(found.lengths, 0, path);
    const Value kept = Less(Iota(SizeOf(found.labels, 2)), ExpandDims(lengths, 1));
    const Value labels = GatherNd(At(found.labels, 0, path), Where(kept));
    const SparsePlaces places = PlacesOf({labels, SplitsOfLengths(lengths)});
    parts[0].push_back(places.indices);
    parts[1].push_back(labels);
    parts[2].push_back(places.dense_shape);
  }
  Results results;
  for (const Values& part : parts) results.insert(results.end(), part.begin(), part.end());
  results.emplace_back(found.log_probabilities);
  return results;
}

constexpr OpDef kOps[] = {
    {"Conv Conv2D Conv3D", Convolution<Convolve>},
    {"DepthwiseConv2dNative", Convolution<ConvolveDepthwise>},
    {"Conv2DBackpropInput", TransposedConvolution<4>},
    {"Conv3DBackpropInputV2", TransposedConvolution<5>},
    {"MaxPool MaxPoolV2", Pool<MaxPool, 4>},
    {"MaxPoolWithArgmax", PoolWithPlaces, "output argmax"},
    {"Dilation2D", Dilation},
    {"MaxPool3D", Pool<MaxPool, 5>},
    {"AvgPool", Pool<AveragePool, 4>},
    {"AvgPool3D", Pool<AveragePool, 5>},
    {"BiasAdd BiasAddV1", BiasAdd},
    {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", BatchNorm,
     "y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3"},
    {"BatchNormWithGlobalNormalization", GlobalBatchNorm},
    {"LRN", LocalResponseNorm},
    {"Softmax", [](const Call& op) -> Results { return Softmax(op[0]); }},
    {"LogSoftmax", [](const Call& op) -> Results { return LogSoftmax(op[0]); }},
    {"SoftmaxCrossEntropyWithLogits", [](const Call& op) { return CrossEntropy(op[0], op[1]); },
     "loss backprop"},
    {"SparseSoftmaxCrossEntropyWithLogits", SparseCrossEntropy, "loss backprop"},
    {"CTCGreedyDecoder", DecodeGreedily,
     "decoded_indices decoded_values decoded_shape log_probability"},
    {"CTCBeamSearchDecoder", DecodeByBeam,
     "decoded_indices*top_paths decoded_values*top_paths decoded_shape*top_paths log_probability"},
};

}  // namespace

OpTable NetworkOps() { return kOps; }

}  // namespace vivace::tensorflow
