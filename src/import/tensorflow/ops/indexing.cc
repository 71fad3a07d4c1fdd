#include "import/tensorflow/ops/families.h"
#include "ops/array/scatter.h"

namespace vivace::tensorflow {
namespace {

Results GatherAlong(const Call& op) {
  const int axis = op.node().op == "GatherV2" ? op.KnownAxis(2) : 0;
  int shared = op.Axis("batch_dims");
  if (shared < 0) shared += op[1].rank();
  return Gather(op[0], op[1],
                {.axis = op.node().op == "ResourceGather" ? shared : axis, .batch_axes = shared});
}

Results ScatterIntoZeros(const Call& op) {
  const ReduceFn fn = op[1].dtype() == DType::kBool ? ReduceFn::kMax : ReduceFn::kSum;
  return ScatterNd(Fill(op[2], 0, op[1].dtype()), op[0], op[1], fn);
}

template <ReduceFn kFn>
Results ScatterWith(const Call& op) {
  return ScatterNd(op[0], op[1], op[2], kFn);
}

Results InvertPermutation(const Call& op) {
  return ScatterRows(op[0], op[0], Cast(Iota(SizeOf(op[0], 0)), op[0].dtype()));
}

Results UnravelIndex(const Call& op) {
  Value sizes = op.Ranked(1, 1);
  Value strides = Scan(ReduceFn::kProduct, sizes, 0, {.exclusive = true, .reverse = true});
  if (op[0].rank() > 0) {
    sizes = ExpandDims(sizes, 1);
    strides = ExpandDims(strides, 1);
  }
  return Binary(BinaryFn::kMod, op[0] / strides, sizes);
}

Results Partition(const Call& op) {
  constexpr int64_t kMost = 1 << 16;
  const int64_t count = op.Int("num_partitions");
  if (count > kMost) Fail<UnsupportedError>("it has {} partitions", count);
  // Looking each id up checks its range.
  const Value ids = Gather(Iota(Int(count)), op[1]);
  Values parts;
  for (int64_t i = 0; i < count; ++i) parts.push_back(GatherNd(op[0], Where(Equal(ids, Int(i)))));
  return parts;
}

Results Stitch(const Call& op) {
  const int count = op.count() / 2;
  Values indices;
  Values rows;
  for (int i = 0; i < count; ++i) {
    indices.push_back(Flat(op[i]));
    const Value row_shape = Slice(ShapeOf(op[count + i]), 0, op[i].rank());
    rows.push_back(Reshape(op[count + i], {SizeOf(indices.back(), 0), row_shape}));
  }
  const Value places = Cast(Concat(indices, 0), DType::kInt64);
  const Value all = Concat(rows, 0);
  const Value size = Maximum(ReduceAll(ReduceFn::kMax, places), Int(-1)) + 1;
  return ScatterRows(BroadcastTo(ZeroOf(all.dtype()), MakeShape({size, Slice(ShapeOf(all), 0, 1)})),
                     places, all);
}

template <ReduceFn kFn>
Results Sorted(const Call& op) {
  return SortedSegmentReduce(kFn, op[0], op[1]);
}

template <ReduceFn kFn>
Results Unsorted(const Call& op) {
  return SegmentReduce(kFn, op[0], op[1], op[2]);
}

// Over the rows that input 1 picks, in the segments of input 2, of which input 3 may say how many.
Value PickedSegments(const Call& op, ReduceFn fn, Value rows) {
  return op.count() > 3 ? SegmentReduce(fn, rows, op[2], op[3])
                        : SortedSegmentReduce(fn, rows, op[2]);
}

template <ReduceFn kFn>
Results Picked(const Call& op) {
  return PickedSegments(op, kFn, Gather(op[0], op.Ranked(1, 1)));
}

Results PickedOverRoot(const Call& op) {
  const Value rows = Gather(op[0], op.Ranked(1, 1));
  Value counts = PickedSegments(op, ReduceFn::kSum, Fill(ShapeOf(op[1]), 1, rows.dtype()));
  while (counts.rank() < rows.rank()) counts = ExpandDims(counts, -1);
  return PickedSegments(op, ReduceFn::kSum, rows) / Sqrt(Maximum(counts, Like(counts, 1)));
}

constexpr OpDef kOps[] = {
    {"Gather GatherV2 ResourceGather", GatherAlong},
    {"GatherNd ResourceGatherNd", OfTwo<GatherNd>},
    {"Where", OfOne<Where>},
    {"ScatterNd", ScatterIntoZeros},
    {"TensorScatterUpdate",
     [](const Call& op) -> Results { return ScatterNd(op[0], op[1], op[2]); }},
    {"TensorScatterAdd ScatterNdNonAliasingAdd", ScatterWith<ReduceFn::kSum>},
    {"TensorScatterSub",
     [](const Call& op) -> Results { return ScatterNd(op[0], op[1], Neg(op[2]), ReduceFn::kSum); }},
    {"TensorScatterMin", ScatterWith<ReduceFn::kMin>},
    {"TensorScatterMax", ScatterWith<ReduceFn::kMax>},
    {"InvertPermutation", InvertPermutation},
    {"UnravelIndex", UnravelIndex},
    {"DynamicPartition", Partition},
    {"DynamicStitch ParallelDynamicStitch", Stitch},
    {"SegmentSum", Sorted<ReduceFn::kSum>},
    {"SegmentMean", Sorted<ReduceFn::kMean>},
    {"SegmentProd", Sorted<ReduceFn::kProduct>},
    {"SegmentMin", Sorted<ReduceFn::kMin>},
    {"SegmentMax", Sorted<ReduceFn::kMax>},
    {"UnsortedSegmentSum", Unsorted<ReduceFn::kSum>},
    {"UnsortedSegmentProd", Unsorted<ReduceFn::kProduct>},
    {"UnsortedSegmentMin", Unsorted<ReduceFn::kMin>},
    {"UnsortedSegmentMax", Unsorted<ReduceFn::kMax>},
    {"SparseSegmentSum SparseSegmentSumWithNumSegments", Picked<ReduceFn::kSum>},
    {"SparseSegmentMean SparseSegmentMeanWithNumSegments", Picked<ReduceFn::kMean>},
    {"SparseSegmentSqrtN SparseSegmentSqrtNWithNumSegments", PickedOverRoot},
};

}  // namespace

OpTable IndexingOps() { return kOps; }

Value ScatterRows(Value target, Value indices, Value rows, std::optional<ReduceFn> fn) {
  const Value shape = Concat({ShapeOf(indices), Slice(ShapeOf(target), 0, 1)}, 0);
  return ScatterNd(target, ExpandDims(indices, -1), BroadcastTo(rows, shape), fn);
}

}  // namespace vivace::tensorflow
