#include "ops/ragged/ragged.h"

#include <algorithm>

#include "import/tensorflow/ops/families.h"
#include "ops/control/effects.h"
#include "ops/math/bins.h"
#include "ops/ragged/packed_rows.h"
#include "ops/text/hashing.h"
#include "ops/text/strings.h"

namespace vivace::tensorflow {
namespace {

Value UniformSplits(Value rows, Value width) { return Iota(rows + 1) * width; }

Results RaggedRange(const Call& op) {
  const Value shape = ShapeOf(Flat(op[0] + op[1] + op[2]));
  const Value starts = BroadcastTo(op[0], shape);
  const Value steps = BroadcastTo(op[2], shape);
  Assert(NotEqual(op[2], Like(steps, 0)), "a range has a step of 0");
  const Value lengths = Neg(Binary(BinaryFn::kFloorDiv, starts - op[1], steps));
  const Value counts = Maximum(Cast(lengths, DType::kInt64), Int(0));
  const Value splits = SplitsOfLengths(counts);
  return {AsAsked(op, "Tsplits", splits, DType::kInt64), RunningSums(starts, steps, splits)};
}

Results RaggedGather(const Call& op) {
  const int levels = op.count() - 2;
  const Value indices = op[levels + 1];
  Values results;
  Value rows = Int(1);
  for (int axis = 1; axis < indices.rank(); ++axis) {
    rows = rows * SizeOf(indices, axis - 1);
    results.push_back(UniformSplits(rows, SizeOf(indices, axis)));
  }
  Value picked = Flat(indices);
  for (const Value splits : op.Inputs(0, levels)) {
    const RaggedRows runs = Runs(Gather(splits, picked), Gather(RowLengths(splits), picked));
    results.push_back(runs.row_splits);
    picked = runs.values;
  }
  for (Value& splits : results) splits = Cast(splits, op[0].dtype());
  results.push_back(Gather(op[levels], picked));
  return results;
}

// The row splits of each level, outermost first, whichever way the op is given them.
Values SplitsOfPartitions(const Call& op) {
  constexpr int kFirst = 3;
  const std::vector<std::string> kinds = op.Texts("row_partition_types");
  Values levels;
  Value rows;
  for (size_t i = 0; i < kinds.size(); ++i) {
    const Value partition = op.Int64(kFirst + static_cast<int>(i));
    if (kinds[i] == "FIRST_DIM_SIZE") {
      rows = partition;
    } else if (kinds[i] == "ROW_SPLITS") {
      levels.push_back(partition);
      rows = At(partition, 0, -1);
    } else if (kinds[i] == "VALUE_ROWIDS" && rows) {
      levels.push_back(RowSplitsOfSparse(ExpandDims(partition, 1), rows));
      rows = SizeOf(partition, 0);
    } else {
      Fail<UnsupportedError>("its rows are given as {}", Quote(kinds[i]));
    }
  }
  return levels;
}

Results ToDense(const Call& op) {
  const Value shape = op.Int64(0);
  // The size that is asked for along an axis, or else the one that holds everything.
  const auto size = [&](int axis, Value whole) {
    if (shape.rank() == 0) return whole;
    const Value asked = At(shape, 0, axis);
    if (IsLiteral(asked, -1)) return whole;
    return asked.literal() ? asked : Select(Less(asked, Int(0)), whole, asked);
  };
  const Values levels = SplitsOfPartitions(op);
  const int depth = static_cast<int>(levels.size());
  Value dense = op[1];
  Value fill = op[2];
  if (fill.rank() > 0) fill = BroadcastTo(fill, Slice(ShapeOf(dense), 0, 1));
  for (int axis = 1; shape.rank() > 0 && axis < dense.rank(); ++axis) {
    const Value asked = size(depth + axis, SizeOf(dense, axis));
    Assert(Equal(asked, SizeOf(dense, axis)), "only ragged axes can be cut or padded");
  }
  for (int level = depth - 1; level >= 0; --level) {
    const Value splits = levels[level];
    const Value rows = SizeOf(splits, 0) - 1;
    dense = PadRows(dense, splits, level == 0 ? size(0, rows) : rows,
                    size(level + 1, LongestRow(splits)), fill);
  }
  return dense;
}

Results ToSparse(const Call& op) {
  const Value values = op[op.count() - 1];
  Values levels = op.Inputs(0, op.count() - 1);
  std::vector<Size> shape = {SizeOf(op[0], 0) - 1};
  for (const Value splits : levels) shape.emplace_back(LongestRow(splits));
  Value count = SizeOf(values, 0);
  for (int axis = 1; axis < values.rank(); count = count * SizeOf(values, axis++)) {
    levels.push_back(UniformSplits(count, SizeOf(values, axis)));
    shape.emplace_back(SizeOf(values, axis));
  }
  // From each value outwards: its place in its row, that row's place in its own, and so on.
  Values columns;
  Value places = Iota(count);
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    const Value splits = Cast(*level, DType::kInt64);
    const Value rows = Gather(RowIds(splits, count), places);
    columns.insert(columns.begin(), places - Gather(splits, rows));
    places = rows;
    count = SizeOf(splits, 0) - 1;
  }
  columns.insert(columns.begin(), places);
  return {Stack(columns, 1), Flat(values), MakeShape(shape)};
}

Results CountInRows(const Call& op) {
  return Bincount(RaggedRows{op[1], op[0]}, op[2],
                  {op[3].dtype(), op[3], op.Flag("binary_output")});
}

Results RaggedCross(const Call& op) {
  const std::string order = op.Text("input_order");
  const auto count = [&](char kind) {
    return static_cast<int>(std::count(order.begin(), order.end(), kind));
  };
  int ragged = 0;
  int sparse = 2 * count('R');
  int dense = sparse + 3 * count('S');
  std::vector<RaggedRows> columns;
  for (const char kind : order) {
    if (kind == 'R') {
      columns.push_back({op[ragged], op[ragged + count('R')]});
      ++ragged;
    } else if (kind == 'S') {
      columns.push_back({op[sparse + count('S')],
                         RowSplitsOfSparse(op[sparse], At(op[sparse + 2 * count('S')], 0, 0))});
      ++sparse;
    } else {
      columns.push_back({op[dense++]});
    }
  }
  const RaggedRows cross = op.Flag("hashed_output")
                               ? HashedCross(columns, op.Int("num_buckets"), op.Int("hash_key"))
                               : Cross(columns, StringScalar("_X_"));
  return {cross.values, AsAsked(op, "out_row_splits_type", cross.row_splits)};
}

// A variant that holds a ragged tensor is here a string, of rows packed from the inside out.
Results ToVariant(const Call& op) {
  Value x = op[op.count() - 1];
  for (int level = op.count() - 2; level >= 0; --level) x = PackRows(x, op[level]);
  if (!op.Flag("batched_input")) return At(PackRows(x, MakeShape({0, SizeOf(x, 0)})), 0, 0);
  if (op.count() > 1) return x;
  return PackRows(Reshape(x, {SizeOf(x, 0) * SizeOf(x, 1), Slice(ShapeOf(x), 0, 2)}),
                  UniformSplits(SizeOf(x, 0), SizeOf(x, 1)));
}

// The op has no attribute for this, but an exported graph records what was known of each output.
std::optional<Shape> InnerShapeOfValues(const Call& op) {
  const std::vector<std::optional<Shape>> shapes = op.DeclaredShapes("_output_shapes");
  if (shapes.empty() || !shapes.back() || shapes.back()->empty()) return std::nullopt;
  return shapes.back()->From(1);
}

Results FromVariant(const Call& op) {
  const int64_t levels = op.Int("output_ragged_rank");
  int64_t packed_levels = op.Int("input_ragged_rank");
  if (packed_levels < 0 && levels >= 0) packed_levels = levels - op[0].rank();
  if (packed_levels < 0 || packed_levels > levels || levels > kMaxRank) {
    Fail<InputError>("it makes {} ragged axes of {}", levels, packed_levels);
  }
  Value x = op.Ranked(0, static_cast<int>(levels - packed_levels));
  const bool single = x.rank() == 0;
  Values results;
  Value rows = Int(1);
  for (int axis = 1; axis < x.rank(); ++axis) {
    rows = rows * SizeOf(x, axis - 1);
    results.push_back(UniformSplits(rows, SizeOf(x, axis)));
  }
  x = Flat(x);
  for (int level = 0; level <= packed_levels; ++level) {
    const RaggedRows unpacked = level < packed_levels
                                    ? UnpackRows(x, DType::kString, Shape())
                                    : UnpackRows(x, op.Type("Tvalues"), InnerShapeOfValues(op));
    if (level > 0 || !single) results.push_back(unpacked.row_splits);
    x = unpacked.values;
  }
  for (Value& splits : results) splits = AsAsked(op, "Tsplits", splits, DType::kInt64);
  results.push_back(x);
  return results;
}

constexpr OpDef kOps[] = {
    {"RaggedRange", RaggedRange, "rt_nested_splits rt_dense_values"},
    {"RaggedGather", RaggedGather, "output_nested_splits*OUTPUT_RAGGED_RANK output_dense_values"},
    {"RaggedTensorToTensor", ToDense},
    {"RaggedTensorToSparse", ToSparse, "sparse_indices sparse_values sparse_dense_shape"},
    {"RaggedTensorToVariant", ToVariant},
    {"RaggedTensorFromVariant", FromVariant,
     "output_nested_splits*output_ragged_rank output_dense_values"},
    {"RaggedBincount", CountInRows},
    {"RaggedCross", RaggedCross, "output_values output_row_splits"},
};

}  // namespace

OpTable RaggedOps() { return kOps; }

}  // namespace vivace::tensorflow
