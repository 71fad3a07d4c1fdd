#include "import/tensorflow/ops/families.h"
#include "ops/array/rearrange.h"
#include "ops/array/space_to_batch.h"
#include "ops/array/strided_slice.h"
#include "ops/control/effects.h"
#include "ops/control/list.h"

namespace vivace::tensorflow {
namespace {

// The elements of an integer vector, each a number if it is known at load.
std::vector<Size> Elements(Value vector) {
  std::vector<Size> elements;
  if (const Tensor* known = vector.literal()) {
    for (const int64_t number : ToInts(*known)) elements.emplace_back(number);
    return elements;
  }
  for (int64_t i = 0; i < vector.size(0); ++i) {
    const Value element = At(vector, 0, i);
    elements.push_back(element.literal() ? Size(IndexAt(*element.literal(), 0)) : Size(element));
  }
  return elements;
}

// tf.vectorized_map, and so Keras 3's TimeDistributed, passes steps of 1 through a loop.
std::vector<int64_t> Steps(const Call& op) {
  if (op[3].is_constant()) return op.KnownInts(3);
  Assert(Equal(op.Int64(3), Int(1)),
         "the steps of a slice must be 1, unless they are known at load");
  return std::vector<int64_t>(std::min<int64_t>(op[3].size(0), 2 * kMaxRank), 1);
}

Results StridedSlice(const Call& op) {
  const std::vector<int64_t> steps = Steps(op);
  const Shape length = {std::ssize(steps)};
  const std::vector<Size> begins = Elements(EnsureShape(op[1], length));
  const std::vector<Size> ends = Elements(EnsureShape(op[2], length));
  const SliceMasks masks = {op.Int("begin_mask", 0), op.Int("end_mask", 0),
                            op.Int("ellipsis_mask", 0), op.Int("new_axis_mask", 0),
                            op.Int("shrink_axis_mask", 0)};
  return Subscript(
      op[0], DecodeStridedSlice(
                 masks, steps, [&](int i) { return begins[i]; }, [&](int i) { return ends[i]; }));
}

// Writes by position, so that every kind of subscript is served.
Results UpdateStridedSlice(const Call& op) {
  const Value flat = Flat(op[0]);
  Items inputs = op.items();
  inputs[0] = Reshape(Iota(SizeOf(flat, 0)), ShapeOf(op[0]));
  const Value places = std::get<Value>(StridedSlice(Call(op.node(), inputs, op.context()))[0]);
  return Reshape(ScatterRows(flat, places, op[4]), ShapeOf(op[0]));
}

Results AssignStridedSlice(const Call& op) {
  op.context().Write(op.resource(0), UpdateStridedSlice(op)[0]);
  return {op.item(0)};
}

// A size of -1 takes the rest. Unlike a subscript, a block must fit.
Results SliceBlock(const Call& op) {
  const int rank = static_cast<int>(op[1].ranked() && op[1].shape() ? op[1].size(0) : op[0].rank());
  const Value x = op.Ranked(0, rank);
  const Value begins = EnsureShape(op.Int64(1), {rank});
  const Value sizes = EnsureShape(op.Int64(2), {rank});
  std::vector<Index> indices;
  std::vector<Size> expected;
  for (int axis = 0; axis < rank; ++axis) {
    const Value begin = At(begins, 0, axis);
    Value size = At(sizes, 0, axis);
    const Value rest = SizeOf(x, axis) - begin;
    size = IsLiteral(size, -1) ? rest
           : size.literal()    ? size
                               : Select(Equal(size, Int(-1)), rest, size);
    if (!begin.literal() || IndexAt(*begin.literal(), 0) < 0) {
      Assert(GreaterEqual(begin, Int(0)), "a slice begins before the first element");
    }
    indices.push_back({Index::kRange, begin, begin + size});
    expected.emplace_back(size);
  }
  return Reshape(Subscript(x, indices), expected);
}

// As SliceBlock, but the block is moved as far as it takes to fit.
Results SliceNear(const Call& op) {
  const Value room = ShapeOf(op[0]) - op.Int64(2);
  const Items inputs = {op[0], Minimum(Maximum(op.Int64(1), Int(0)), room), op[2]};
  return SliceBlock(Call(op.node(), inputs, op.context()));
}

Results Join(const Call& op) {
  const bool axis_first = op.node().op == "Concat";
  return Concat(op.Inputs(axis_first ? 1 : 0, op.count() - 1),
                op.KnownAxis(axis_first ? 0 : op.count() - 1));
}

int PartCount(const Call& op, std::string_view attribute) {
  constexpr int64_t kMost = 1 << 20;
  const int64_t count = op.Int(attribute);
  if (count < 0 || count > kMost) Fail<InputError>("it has {} outputs", count);
  return static_cast<int>(count);
}

Results SplitBySize(const Call& op) {
  const int axis = op.KnownAxis(2);
  if (op[1].is_constant()) return SplitBySizes(op[0], axis, op.KnownInts(1));
  const Value given = EnsureShape(op.Int64(1), {PartCount(op, "num_split")});
  const Value rest = SizeOf(op[0], axis) - Sum(Maximum(given, Int(0)), {0});
  const Value ends = Scan(ReduceFn::kSum, Select(Less(given, Int(0)), rest, given), 0);
  Assert(And(Equal(At(ends, 0, -1), SizeOf(op[0], axis)), GreaterEqual(rest, Int(0))),
         "the sizes of the parts do not add up to the whole");
  Values parts;
  for (int64_t i = 0; i < ends.size(0); ++i) {
    parts.push_back(Slice(op[0], axis, i > 0 ? At(ends, 0, i - 1) : Int(0), At(ends, 0, i)));
  }
  return parts;
}

Value Padded(const Call& op, PadMode mode, Value fill = {}) {
  const Value margins = EnsureShape(op[1], {kAnySize, 2});
  return Pad(op[0], Column(margins, 0), Column(margins, 1), mode, fill);
}

Results MirrorPad(const Call& op) {
  return Padded(op, op.Text("mode") == "REFLECT" ? PadMode::kReflect : PadMode::kSymmetric);
}

Results ReverseAxes(const Call& op) {
  Value x = op[0];
  for (const int64_t axis : op.KnownSizes(1)) x = Reverse(x, ResolveAxis(axis, x.rank()));
  return x;
}

Results ReverseRows(const Call& op) {
  return ReverseSequence(op[0], op[1], op.Axis("seq_dim"), op.Axis("batch_dim"));
}

Results RollAxes(const Call& op) {
  Value x = op[0];
  const Shape axes = op.KnownSizes(2);
  const Value shifts = Reshape(op[1], {axes.size()});
  for (int i = 0; i < axes.size(); ++i)
    x = Roll(x, ResolveAxis(axes[i], x.rank()), At(shifts, 0, i));
  return x;
}

// The older ops have square blocks, and their size as an attribute.
Shape BlockOf(const Call& op) {
  return op.count() > 2 ? op.KnownSizes(1) : Shape::Filled(2, op.Int("block_size"));
}

Results ToBatch(const Call& op) {
  return SpaceToBatch(op.count() > 2 ? op[0] : op.Ranked(0, 4), BlockOf(op), op[op.count() - 1]);
}

Results FromBatch(const Call& op) {
  return BatchToSpace(op.count() > 2 ? op[0] : op.Ranked(0, 4), BlockOf(op), op[op.count() - 1]);
}

template <Value (*kMove)(Value, int64_t)>
Results WithDepth(const Call& op) {
  if (op.Text("data_format", "NHWC") == "NHWC") return kMove(op[0], op.Int("block_size"));
  return MoveAxis(kMove(MoveAxis(op.Ranked(0, 4), 1, 3), op.Int("block_size")), 3, 1);
}

constexpr OpDef kOps[] = {
    {"StridedSlice", StridedSlice},
    {"TensorStridedSliceUpdate", UpdateStridedSlice},
    {"StridedSliceAssign ResourceStridedSliceAssign", AssignStridedSlice, {}, OpDef::kEffect},
    {"Slice", SliceBlock},
    {"XlaDynamicSlice", SliceNear},
    {"XlaDynamicUpdateSlice",
     [](const Call& op) -> Results { return SetBlock(op[0], op[2], op[1]); }},
    {"Concat ConcatV2", Join},
    {"Pack", [](const Call& op) -> Results { return Stack(op.Inputs(), op.Axis("axis")); }},
    {"Unpack",
     [](const Call& op) -> Results {
       return Unstack(op[0], op.Axis("axis"), PartCount(op, "num"));
     }},
    {"Split",
     [](const Call& op) -> Results {
       return Split(op[1], op.KnownAxis(0), PartCount(op, "num_split"));
     }},
    {"SplitV", SplitBySize},
    {"Tile", OfTwo<Tile>},
    {"Transpose", [](const Call& op) -> Results { return Transpose(op[0], op.KnownSizes(1)); }},
    {"Pad", [](const Call& op) -> Results { return Padded(op, PadMode::kConstant); }},
    {"PadV2", [](const Call& op) -> Results { return Padded(op, PadMode::kConstant, op[2]); }},
    {"MirrorPad", MirrorPad},
    {"ReverseV2", ReverseAxes},
    {"ReverseSequence", ReverseRows},
    {"Roll", RollAxes},
    {"SpaceToBatch SpaceToBatchND", ToBatch},
    {"BatchToSpace BatchToSpaceND", FromBatch},
    {"SpaceToDepth", WithDepth<SpaceToDepth>},
    {"DepthToSpace", WithDepth<DepthToSpace>},
};

}  // namespace

OpTable ArrayOps() { return kOps; }

}  // namespace vivace::tensorflow
