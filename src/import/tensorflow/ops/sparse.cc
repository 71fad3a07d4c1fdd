#include "ops/ragged/sparse.h"

#include "import/tensorflow/ops/families.h"
#include "ops/array/scatter.h"
#include "ops/math/bins.h"
#include "ops/ragged/sets.h"
#include "ops/text/hashing.h"
#include "ops/text/split.h"
#include "ops/text/strings.h"

namespace vivace::tensorflow {
namespace {

constexpr std::string_view kParts = "output_indices output_values output_shape";

Sparse SparseAt(const Call& op, int first, int stride = 1) {
  return {op.Ranked(first, 2), op.Ranked(first + stride, 1), op.Ranked(first + 2 * stride, 1)};
}

Results Parts(const Sparse& x) { return {x.indices, x.values, x.shape}; }

RaggedRows RowsOf(const Sparse& x) {
  return {x.values, RowSplitsOfSparse(x.indices, At(x.shape, 0, 0))};
}

Results ToDense(const Call& op) {
  const Value indices =
      op[0].ranked() && op[0].rank() < 2 ? Reshape(op[0], {-1, 1}) : op.Ranked(0, 2);
  const Value dense = BroadcastTo(op[3], op[1]);
  const Value rank = dense.ranked() ? Int(dense.rank()) : SizeOf(op[1], 0);
  const Value count = SizeOf(indices, 0);
  return ScatterNd(dense, Reshape(indices, {count, rank}), BroadcastTo(op[2], MakeShape({count})));
}

Results ReshapeIndices(const Call& op) {
  const Sparse reshaped = ReshapeSparse({op[0], {}, op[1]}, op[2]);
  return {reshaped.indices, reshaped.shape};
}

Results FillRows(const Call& op) {
  const FilledRows rows = FillEmptyRows(SparseAt(op, 0), op[3]);
  return {rows.filled.indices, rows.filled.values, rows.was_empty, rows.places};
}

Results FillRaggedRows(const Call& op) {
  const FilledRows rows = FillEmptyRows({ExpandDims(op[0], 1), op[1], MakeShape({op[2]})}, op[3]);
  return {Column(rows.filled.indices, 0), rows.filled.values, rows.was_empty, rows.places};
}

Results Join(const Call& op) {
  const int count = op.count() / 3;
  const Value rank = SizeOf(op[2 * count], 0);
  const Value axis = Binary(BinaryFn::kFloorMod, Int(op.Int("concat_dim")), rank);
  const Value along = Cast(OneHot(axis, rank), DType::kInt64);
  Values indices;
  Value offset = along * 0;
  for (int i = 0; i < count; ++i) {
    const Sparse part = SparseAt(op, i, count);
    indices.push_back(part.indices + offset);
    offset = offset + part.shape * along;
  }
  return Parts(ReorderSparse({Concat(indices, 0), Concat(op.Inputs(count, count), 0),
                              op[2 * count] * (1 - along) + offset}));
}

Results SliceOf(const Call& op) {
  const Sparse x = SparseAt(op, 0);
  const Value moved = x.indices - op[3];
  const Value inside =
      Reduce(ReduceFn::kMin, And(GreaterEqual(moved, Int(0)), Less(moved, op[4])), {1});
  const Value kept = Column(Where(inside), 0);
  return {Gather(moved, kept), Gather(x.values, kept),
          Maximum(Minimum(op[4], x.shape - op[3]), Int(0))};
}

Results SumOver(const Call& op) {
  const Sparse x = SparseAt(op, 0);
  const int rank = static_cast<int>(x.shape.size(0));
  const PerAxis<bool> reduced = MarkAxes(op.KnownSizes(3), rank);
  std::vector<int64_t> kept;
  Shape dropped;
  for (int axis = 0; axis < rank; ++axis) {
    kept.push_back(reduced[axis] ? 0 : 1);
    if (reduced[axis] && !op.Flag("keep_dims")) dropped.push_back(axis);
  }
  const Value zeros = Fill(x.shape * Ints(kept) + (1 - Ints(kept)), 0, x.values.dtype());
  return Squeeze(ScatterNd(zeros, x.indices * Ints(kept), x.values, ReduceFn::kSum), dropped);
}

Results TimesDense(const Call& op) {
  const Sparse a = SparseAt(op, 0);
  const int row = op.Flag("adjoint_a") ? 1 : 0;
  const Value b = MoveAxis(op.Ranked(3, 2), op.Flag("adjoint_b") ? 1 : 0, 0);
  const Value terms = Gather(b, Column(a.indices, 1 - row)) * ExpandDims(a.values, 1);
  return SegmentReduce(ReduceFn::kSum, terms, Column(a.indices, row), At(a.shape, 0, row));
}

template <Value (*kCombine)(Value, Value)>
Results WithDense(const Call& op) {
  return kCombine(op[1], GatherNd(BroadcastTo(op[3], op[2]), op[0]));
}

Results Count(const Call& op) {
  const Sparse x = SparseAt(op, 0);
  const BincountOptions options = {op[4].dtype(), op[4], op.Flag("binary_output")};
  return x.shape.size(0) == 1 ? Bincount(x.values, op[3], options)
                              : Bincount(RowsOf(x), op[3], options);
}

// The sparse columns, then the dense ones, up to the last `options` inputs.
std::vector<RaggedRows> Columns(const Call& op, int options) {
  const int sparse = static_cast<int>(op.Types("sparse_types").size());
  std::vector<RaggedRows> columns;
  columns.reserve(op.count());
  for (int i = 0; i < sparse; ++i) columns.push_back(RowsOf(SparseAt(op, i, sparse)));
  for (int i = 3 * sparse; i < op.count() - options; ++i) columns.push_back({op[i]});
  return columns;
}

Results Parts(const RaggedRows& rows) {
  const SparsePlaces places = PlacesOf(rows);
  return {places.indices, rows.values, places.dense_shape};
}

Results CrossByAttributes(const Call& op) {
  if (!op.Flag("hashed_output")) return Parts(Cross(Columns(op, 0), StringScalar("_X_")));
  return Parts(HashedCross(Columns(op, 0), op.Int("num_buckets"), op.Int("hash_key")));
}

Results CrossWithSalt(const Call& op) {
  const int last = op.count() - 1;
  std::optional<SipKey> key;
  if (op.KnownInt(last - 1) != 0) key = KeyOf(op.KnownInts(last));
  return Parts(SaltedCross(Columns(op, 3), op.KnownInt(last - 2), key));
}

// The operand that starts at input `first`.
Sparse SetsAt(const Call& op, int first, bool is_dense) {
  if (!is_dense) return {op[first], op[first + 1], op[first + 2]};
  const Value shape = ShapeOf(op[first]);
  return {Where(Fill(shape, 1, DType::kBool)), Flat(op[first]), shape};
}

Results OperateOnSets(const Call& op) {
  const bool first_is_dense = op.count() < 6;
  Sparse a = SetsAt(op, 0, first_is_dense);
  Sparse b = SetsAt(op, first_is_dense ? 1 : 3, op.count() == 2);
  const std::string name = op.Text("set_operation");
  if (name == "b-a") std::swap(a, b);
  SetOperation operation = SetOperation::kDifference;
  if (name == "union") {
    operation = SetOperation::kUnion;
  } else if (name == "intersection") {
    operation = SetOperation::kIntersection;
  } else if (name != "a-b" && name != "b-a") {
    Fail<InputError>("{} is not an operation on sets", Quote(name));
  }
  const Sparse result = CombineSets(a, b, operation);
  return {result.indices, result.values, result.shape};
}

Results SetSize(const Call& op) {
  const Sparse x = SetsAt(op, 0, false);
  const Sparse distinct = CombineSets(x, x, SetOperation::kUnion);
  return ScatterNd(Fill(Slice(x.shape, 0, 0, -1), 0, DType::kInt32),
                   Slice(distinct.indices, 1, 0, -1),
                   Fill(ShapeOf(distinct.values), 1, DType::kInt32), ReduceFn::kSum);
}

constexpr OpDef kOps[] = {
    {"DenseToDenseSetOperation DenseToSparseSetOperation SparseToSparseSetOperation", OperateOnSets,
     "result_indices result_values result_shape"},
    {"SetSize", SetSize},
    {"SparseToDense", ToDense},
    {"SparseReshape", ReshapeIndices, "output_indices output_shape"},
    {"SparseReorder", [](const Call& op) { return Parts(ReorderSparse(SparseAt(op, 0))); }, kParts},
    {"SparseFillEmptyRows", FillRows,
     "output_indices output_values empty_row_indicator reverse_index_map"},
    {"RaggedFillEmptyRows", FillRaggedRows,
     "output_value_rowids output_values empty_row_indicator reverse_index_map"},
    {"SparseConcat", Join, kParts},
    {"SparseSlice", SliceOf, kParts},
    {"SparseReduceSum", SumOver},
    {"SparseTensorDenseMatMul", TimesDense},
    {"SparseTensorDenseAdd",
     [](const Call& op) -> Results { return ScatterNd(op[3], op[0], op[1], ReduceFn::kSum); }},
    {"SparseDenseCwiseAdd", WithDense<Add>},
    {"SparseDenseCwiseMul", WithDense<Mul>},
    {"SparseDenseCwiseDiv", WithDense<Div>},
    {"SparseBincount", Count},
    {"SparseCross", CrossByAttributes, kParts},
    {"SparseCrossV2",
     [](const Call& op) { return Parts(Cross(Columns(op, 1), op[op.count() - 1])); }, kParts},
    {"SparseCrossHashed", CrossWithSalt, kParts},
};

}  // namespace

OpTable SparseOps() { return kOps; }

}  // namespace vivace::tensorflow
