// Ops that combine elements along axes, or within segments.

#include "graph/builder.h"
#include "import/tflite/op_table.h"
#include "ops/array/scatter.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"

namespace vivace::tflite {
namespace {

template <ReduceFn kFn>
Value Reduction(Operation& op) {
  const bool only_picks = (kFn == ReduceFn::kMin || kFn == ReduceFn::kMax) &&
                          op.InputInfo(0).quantization == op.OutputInfo().quantization;
  return Reduce(kFn, only_picks ? op.Input(0) : op.Real(0), op.Axes(1),
                op.Options<schema::Reducer>().keep_dims());
}

template <Value (*kFind)(Value, int)>
Value Position(Operation& op) {
  return Cast(kFind(op.Input(0), op.Axis(1)), op.OutputType());
}

Value Cumsum(Operation& op) {
  const auto& options = op.Options<schema::Cumsum>();
  return Scan(ReduceFn::kSum, op.Real(0), op.Axis(1), {options.exclusive(), options.reverse()});
}

Value SegmentSum(Operation& op) {
  return SortedSegmentReduce(ReduceFn::kSum, op.Input(0), op.Input(1));
}

template <ReduceFn kFn>
Value UnsortedSegments(Operation& op) {
  return SegmentReduce(kFn, op.Input(0), op.Input(1), Reshape(op.Input(2), Ints({})));
}

constexpr OpKind kOps[] = {
    {"ARG_MAX", Position<ArgMax>},
    {"ARG_MIN", Position<ArgMin>},
    {"CUMSUM", Cumsum},
    {"MEAN", Reduction<ReduceFn::kMean>},
    {"REDUCE_ALL", Reduction<ReduceFn::kMin>},
    {"REDUCE_ANY", Reduction<ReduceFn::kMax>},
    {"REDUCE_MAX", Reduction<ReduceFn::kMax>},
    {"REDUCE_MIN", Reduction<ReduceFn::kMin>},
    {"REDUCE_PROD", Reduction<ReduceFn::kProduct>},
    {"SEGMENT_SUM", SegmentSum},
    {"SUM", Reduction<ReduceFn::kSum>},
    {"UNSORTED_SEGMENT_MAX", UnsortedSegments<ReduceFn::kMax>},
    {"UNSORTED_SEGMENT_MIN", UnsortedSegments<ReduceFn::kMin>},
    {"UNSORTED_SEGMENT_PROD", UnsortedSegments<ReduceFn::kProduct>},
    {"UNSORTED_SEGMENT_SUM", UnsortedSegments<ReduceFn::kSum>},
};

}  // namespace

OpTable ReductionOps() { return kOps; }

}  // namespace vivace::tflite
