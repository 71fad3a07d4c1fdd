// Ops that pick or place elements by position, or find positions.

#include "graph/builder.h"
#include "import/tflite/op_table.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/scatter.h"
#include "ops/array/sequence.h"
#include "ops/array/slice.h"
#include "ops/array/sort.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "ops/media/boxes.h"

namespace vivace::tflite {
namespace {

Value GatherAlong(Operation& op) {
  const auto& options = op.Options<schema::Gather>();
  const Value indices = op.Input(1);
  const int shared = options.batch_dims() + (options.batch_dims() < 0 ? indices.rank() : 0);
  return Gather(op.Input(0), indices, {.axis = options.axis(), .batch_axes = shared});
}

Value GatherAt(Operation& op) { return GatherNd(op.Input(0), op.Input(1)); }

Value EmbeddingLookup(Operation& op) {
  return Gather(IsFloat(op.OutputType()) ? op.Weights(1) : op.Input(1), op.Input(0));
}

// The rows of the keys that are found, or zeros; and whether each was.
Values HashtableLookup(Operation& op) {
  const Value wanted = op.Input(0);
  const Value keys = op.Input(1);
  const Value count = SizeOf(keys, 0);
  const Value near = At(SearchSorted(ExpandDims(keys, 0), ExpandDims(wanted, 0), false), 0, 0);
  const Value found = Equal(Gather(keys, Minimum(near, count - 1)), wanted);
  const Value rows = Concat({op.Input(2), ZerosLike(Slice(op.Input(2), 0, 0, 1))}, 0);
  return {Gather(rows, Select(found, near, count)), Cast(found, DType::kUInt8)};
}

Value Scatter(Operation& op) {
  const Value updates = op.Input(1);
  const ReduceFn add = updates.dtype() == DType::kBool ? ReduceFn::kMax : ReduceFn::kSum;
  return ScatterNd(Fill(op.Input(2), 0, updates.dtype()), op.Input(0), updates, add);
}

Value SparseToDense(Operation& op) {
  const Value given = op.Input(0);
  const Value indices = given.rank() < 2 ? Reshape(given, {-1, 1}) : given;
  const Value values = BroadcastTo(op.Input(2), MakeShape({SizeOf(indices, 0)}));
  return ScatterNd(BroadcastTo(Reshape(op.Input(3), Ints({})), op.Input(1)), indices, values);
}

Value OneHotAlong(Operation& op) {
  const Value hot = OneHot(op.Input(0), Reshape(op.Input(1), Ints({})));
  return Select(MoveAxis(hot, -1, op.Options<schema::OneHot>().axis()), op.Input(2), op.Input(3));
}

Value MatrixDiag(Operation& op) {
  const Value diagonal = op.Input(0);
  const Value size = SizeOf(diagonal, -1);
  return Select(OneHot(Iota(size), size), ExpandDims(diagonal, -1), Scalar(0, diagonal.dtype()));
}

Value MatrixSetDiag(Operation& op) {
  const Value x = op.Input(0);
  const Value rows = Iota(SizeOf(x, -2));
  // Rows below the diagonal's end take nothing from it.
  const Value places = Minimum(rows, SizeOf(op.Input(1), -1) - 1);
  const Value diagonal = ExpandDims(Gather(op.Input(1), places, {.axis = -1}), -1);
  return Select(OneHot(rows, SizeOf(x, -1)), diagonal, x);
}

Value WhereTrue(Operation& op) { return Where(op.Input(0)); }

Values TopKV2(Operation& op) {
  const Ranking best = TopK(op.Input(0), Reshape(op.Input(1), Ints({})));
  return {best.values, Cast(best.indices, op.OutputType(1))};
}

Values UniqueElements(Operation& op) {
  const Distinct distinct = Unique(op.Input(0));
  return {distinct.values, Cast(distinct.indices, op.OutputType(1))};
}

// The indices, the scores if suppression is soft, and how many there are. Zeros fill them up.
template <bool kSoft>
Values Suppress(Operation& op) {
  const auto scalar = [&](int input) { return Reshape(op.Input(input), Ints({})); };
  const KeptBoxes kept = NonMaxSuppression(
      op.Input(0), op.Input(1), {scalar(2), scalar(3), scalar(4), kSoft ? scalar(5) : Value()},
      /*strict=*/true);
  const Value count = Cast(SizeOf(kept.indices, 0), DType::kInt32);
  const auto filled = [&](Value x) {
    const Value most = MakeShape({scalar(2)});
    return Reshape(Pad(x, Ints({0}), most - ShapeOf(x)), most);
  };
  if (kSoft) return {filled(kept.indices), filled(kept.scores), count};
  return {filled(kept.indices), count};
}

constexpr OpKind kOps[] = {
    {"EMBEDDING_LOOKUP", EmbeddingLookup},
    {"GATHER", GatherAlong},
    {"GATHER_ND", GatherAt},
    {"HASHTABLE_LOOKUP", HashtableLookup},
    {"MATRIX_DIAG", MatrixDiag},
    {"MATRIX_SET_DIAG", MatrixSetDiag},
    {"NON_MAX_SUPPRESSION_V4", Suppress<false>},
    {"NON_MAX_SUPPRESSION_V5", Suppress<true>},
    {"ONE_HOT", OneHotAlong},
    {"SCATTER_ND", Scatter},
    {"SPARSE_TO_DENSE", SparseToDense},
    {"TOPK_V2", TopKV2},
    {"UNIQUE", UniqueElements},
    {"WHERE", WhereTrue},
};

}  // namespace

OpTable IndexingOps() { return kOps; }

}  // namespace vivace::tflite
