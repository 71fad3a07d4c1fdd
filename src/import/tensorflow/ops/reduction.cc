#include "import/tensorflow/ops/families.h"
#include "ops/array/sort.h"
#include "ops/math/bins.h"
#include "ops/math/complex.h"

namespace vivace::tensorflow {
namespace {

// `tf.reduce_sum(x)` of a tensor whose rank is open names its axes as range(rank(x)).
bool AreAllAxes(Value axes, Value x) {
  const auto source = [](Value value) {
    while (value.node().As<CastOp>() || value.node().As<GatherOp>()) value = value.node().input(0);
    return value;
  };
  const Value count = CountOfIota(axes);
  if (!count) return false;
  const Node& rank = source(count).node();
  return rank.As<ShapeOfOp>() && rank.input(0).node().As<ShapeOfOp>() &&
         rank.input(0).node().input(0) == x;
}

template <ReduceFn kFn>
Results Over(const Call& op) {
  const Value x = op[0];
  const auto reduced = [&](Value part) {
    if (AreAllAxes(op[1], x)) return ReduceAll(kFn, part, op.Flag("keep_dims"));
    return Reduce(kFn, part, op.KnownSizes(1), op.Flag("keep_dims"));
  };
  if (x.dtype() != DType::kComplex64 || kFn > ReduceFn::kMean) return reduced(x);
  return Complex(reduced(RealPart(x)), reduced(ImaginaryPart(x)));
}

Results EuclideanNorm(const Call& op) {
  return Sqrt(Sum(Square(op[0]), op.KnownSizes(1), op.Flag("keep_dims")));
}

template <Value (*kFind)(Value, int)>
Results Position(const Call& op) {
  return AsAsked(op, "output_type", kFind(op[0], op.KnownAxis(1)), DType::kInt64);
}

template <ReduceFn kFn>
Results Running(const Call& op) {
  return Scan(kFn, op[0], op.KnownAxis(1), {op.Flag("exclusive"), op.Flag("reverse")});
}

// Always sorted: without `sorted` any order will do.
Results Top(const Call& op) {
  const Ranking top = TopK(op[0], op.count() > 1 ? op[1] : Int(op.Int("k")));
  return {top.values, AsAsked(op, "index_type", top.indices)};
}

Results NthElement(const Call& op) {
  return At(TopK(op[0], op.Int64(1) + 1, op.Flag("reverse")).values, -1, -1);
}

// A tie with the k-th counts as within. A target that is out of range or not finite does not.
Results InTopK(const Call& op) {
  const Value scores = op.Ranked(0, 2);
  const Value is_target = OneHot(op[1], SizeOf(scores, 1));
  const Value own = Sum(Select(is_target, scores, Like(scores, 0)), {1}, true);
  const Value better = Sum(Cast(Greater(scores, own), DType::kInt64), {1});
  const Value finite = Reduce(ReduceFn::kMin, Equal(scores - scores, Like(scores, 0)), {1});
  return And(And(Reduce(ReduceFn::kMax, is_target, {1}), finite),
             Less(better, op.count() > 2 ? op.Int64(2) : Int(op.Int("k"))));
}

template <bool kRight>
Results Bound(const Call& op) {
  return AsAsked(op, "out_type", SearchSorted(op[0], op[1], kRight));
}

Results UniqueRows(const Call& op) {
  const Shape axes = op.count() > 1 ? op.KnownSizes(1) : Shape();
  const int axis = axes.empty() ? 0 : op.KnownAxis(1);
  const Distinct distinct = Unique(axes.empty() ? op.Ranked(0, 1) : MoveAxis(op[0], axis, 0));
  return {MoveAxis(distinct.values, 0, axis), AsAsked(op, "out_idx", distinct.indices),
          AsAsked(op, "out_idx", distinct.counts)};
}

// Distinct values are numbered in the order in which they appear, so those to drop are the lowest.
Results ListDiff(const Call& op) {
  const Value ids = Unique(Concat({op.Ranked(1, 1), op.Ranked(0, 1)}, 0)).indices;
  const Value count = SizeOf(op[1], 0);
  const Value last_dropped = Reduce(ReduceFn::kMax, Slice(ids, 0, 0, count), {0});
  const Value kept = Column(Where(Greater(Slice(ids, 0, count), last_dropped)), 0);
  return {Gather(op[0], kept), AsAsked(op, "out_idx", kept)};
}

Results CountFlat(const Call& op) {
  return Bincount(Flat(op[0]), op[1], {op[2].dtype(), Flat(op[2])});
}

Results CountRows(const Call& op) {
  return Bincount(op[0], op[1], {op[2].dtype(), op[2], op.Flag("binary_output")});
}

// Values outside the range count in the bins at its ends.
Results Histogram(const Call& op) {
  const Value range = Cast(EnsureShape(op[1], {2}), DType::kFloat64);
  const Value bins = Cast(op[2], DType::kFloat64);
  const Value step = (At(range, 0, 1) - At(range, 0, 0)) / bins;
  const Value places = (Cast(Flat(op[0]), DType::kFloat64) - At(range, 0, 0)) / step;
  return Bincount(Cast(Minimum(Relu(places), bins - 1), DType::kInt64), op[2],
                  {op.Type("dtype", DType::kInt32)});
}

constexpr OpDef kOps[] = {
    {"Sum", Over<ReduceFn::kSum>},
    {"Mean", Over<ReduceFn::kMean>},
    {"Prod", Over<ReduceFn::kProduct>},
    {"Min All", Over<ReduceFn::kMin>},
    {"Max Any", Over<ReduceFn::kMax>},
    {"EuclideanNorm", EuclideanNorm},
    {"L2Loss",
     [](const Call& op) -> Results { return ReduceAll(ReduceFn::kSum, Square(op[0])) / 2; }},
    {"ArgMax", Position<ArgMax>},
    {"ArgMin", Position<ArgMin>},
    {"Cumsum", Running<ReduceFn::kSum>},
    {"Cumprod", Running<ReduceFn::kProduct>},
    {"TopK TopKV2", Top, "values indices"},
    {"NthElement", NthElement},
    {"InTopK InTopKV2", InTopK},
    {"LowerBound", Bound<false>},
    {"UpperBound", Bound<true>},
    {"Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2", UniqueRows, "y idx count"},
    {"ListDiff", ListDiff, "out idx"},
    {"Bincount", CountFlat},
    {"DenseBincount", CountRows},
    {"HistogramFixedWidth", Histogram},
};

}  // namespace

OpTable ReductionOps() { return kOps; }

}  // namespace vivace::tensorflow
