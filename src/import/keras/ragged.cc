#include "import/keras/ragged.h"

#include "graph/builder.h"
#include "ops/binary.h"
#include "ops/gather.h"
#include "ops/layout.h"
#include "ops/reduce.h"
#include "ops/sequence.h"
#include "ops/slice.h"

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

Value UnpadRows(const Padded& padded) { return GatherNd(padded.values, Where(padded.mask)); }

}  // namespace vivace::keras
