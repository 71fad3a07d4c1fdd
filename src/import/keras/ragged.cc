#include "import/keras/ragged.h"

#include <cfloat>

#include "graph/builder.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/sequence.h"
#include "ops/array/slice.h"
#include "ops/math/binary.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"

namespace vivace::keras {

Padded PadRows(Value values, Value splits) {
  const Value starts = ExpandDims(Slice(splits, 0, 0, -1), 1);
  const Value lengths = ExpandDims(Slice(splits, 0, 1), 1) - starts;
  const Value steps = Iota(Maximum(ReduceAll(ReduceFn::kMax, lengths), Int(0)));
  const Value mask = Less(steps, lengths);

  // The padding is gathered from one more row, of zeros.
  std::vector<int64_t> none(values.rank(), 0);
  std::vector<int64_t> one_row = none;
  one_row.at(0) = 1;
  const Value rows = Pad(values, Ints(none), Ints(one_row));
  return {Gather(rows, Select(mask, starts + steps, SizeOf(values, 0))), mask};
}

Value ReduceRows(ReduceFn fn, const KerasTensor& ragged, bool keep_axis) {
  const DType dtype = ragged.value.dtype();
  if (ragged.splits.size() != 1 || !IsFloat(dtype))
    Fail<UnsupportedError>("it is computed only for floats with one ragged axis");
  auto [x, real] = PadRows(ragged.value, ragged.splits[0]);
  while (real.rank() < x.rank()) real = ExpandDims(real, -1);
  if (fn == ReduceFn::kSum) return Sum(x, {1}, keep_axis);
  if (fn == ReduceFn::kMean) return Sum(x, {1}, keep_axis) / Sum(Cast(real, dtype), {1}, keep_axis);
  if (fn == ReduceFn::kProduct)
    return Reduce(fn, Select(real, x, Scalar(1, dtype)), {1}, keep_axis);
  const double largest = dtype == DType::kFloat64 ? DBL_MAX : FLT_MAX;
  const Value start = Scalar(fn == ReduceFn::kMin ? largest : -largest, dtype);
  const Value y = Reduce(fn, Select(real, x, start), {1}, keep_axis);
  return fn == ReduceFn::kMin ? Minimum(y, start) : Maximum(y, start);
}

Value UnpadRows(const Padded& padded) { return GatherNd(padded.values, Where(padded.mask)); }

}  // namespace vivace::keras
