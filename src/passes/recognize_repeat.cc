#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/sequence.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"
#include "ops/ragged/ragged.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

bool HasRank(Value value, int rank) { return value.ranked() && value.rank() == rank; }

// Whether `width` is max(0, max(counts)).
bool IsLargest(Value width, Value counts) {
  const Node& node = width.node();
  if (!IsPlain(node, BinaryFn::kMax) || UniformValue(node.input(0)) != 0) return false;
  const auto* reduce = node.input(1).node().As<ReduceOp>();
  return reduce && reduce->fn == ReduceFn::kMax && node.input(1).node().input(0) == counts;
}

// Whether `tile` makes `width` columns of one.
bool TilesColumn(const Node& tile, Value width) {
  if (!tile.As<TileOp>() || !HasRank(tile.input(0), 2) || tile.input(0).dim(1) != 1) return false;
  const Node& counts = tile.input(1).node();
  return counts.As<ConcatOp>() && counts.inputs.size() == 2 && UniformValue(counts.input(0)) == 1 &&
         BehindViews(counts.input(1)) == BehindViews(width);
}

}  // namespace

// tile(data[:, None], [1, width])[range(width) < counts[:, None]], where width is the largest
// count.
bool RecognizeRepeat(Node& node, Rewriter& rewriter) {
  if (!node.As<GatherOp>() || !HasRank(node.input(0), 1) || !HasRank(node.input(1), 1))
    return false;
  const Node& where = BehindViews(node.input(1)).node();
  if (node.As<GatherOp>()->batch_axes != 0 || !where.As<WhereOp>() || !HasRank(where.input(0), 1))
    return false;
  const Node& mask = BehindViews(where.input(0)).node();
  if (!IsPlain(mask, BinaryFn::kLess) || !HasRank(mask.input(1), 2) || mask.input(1).dim(1) != 1)
    return false;
  const Value width = CountOfIota(mask.input(0));
  const Value counts = BehindViews(mask.input(1));
  const Node& tile = BehindViews(node.input(0)).node();
  if (!width || !HasRank(counts, 1) || !IsLargest(width, counts) || !TilesColumn(tile, width))
    return false;
  const Value data = BehindViews(tile.input(0));
  if (!SameShape(data, counts)) return false;

  const Value positions = RepeatedPositions(counts);
  return rewriter.Replace(
      node.output(), CountOfIota(data) ? Cast(positions, data.dtype()) : Gather(data, positions));
}

}  // namespace vivace
