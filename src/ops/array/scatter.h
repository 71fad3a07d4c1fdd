#pragma once

#include <optional>

#include "graph/graph.h"
#include "ops/math/reduce.h"

namespace vivace {

// Ops that send elements to positions: the reverse of gathering.

// `target` with `updates` written at `indices`, which are as GatherNd's. With `fn` (not kMean) each
// update is combined with what is there; without, the last one wins, and any dtype will do. An
// index out of range is an InputError.
Value ScatterNd(Value target, Value indices, Value updates, std::optional<ReduceFn> fn = {});

// Row i of the result reduces the rows of `x` whose id is i. `ids` has the shape of the leading
// axes of `x`, and `count` is an integer scalar. A negative id drops its row, and one that is too
// large is an InputError. An empty segment gives 0, or 1 for a product, or the type's highest or
// lowest finite number for a minimum or a maximum.
Value SegmentReduce(ReduceFn fn, Value x, Value ids, Value count);

// The same for a vector of ids that must not be negative and must not fall. The result ends with
// the last id, and the minimum or maximum of an empty segment is 0.
Value SortedSegmentReduce(ReduceFn fn, Value x, Value ids);

struct SegmentReduceOp {
  static constexpr OpTraits kTraits = {.name = "SegmentReduce", .shape_inputs = 0b100};
  ReduceFn fn;
  bool sorted;

  std::string Attributes() const;
  static void Infer(Inference& shapes);
  void Evaluate(Frame& frame) const;
};

}  // namespace vivace
