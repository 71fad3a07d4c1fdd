#include "ops/rearrange.h"

#include <algorithm>

#include "ops/binary.h"
#include "ops/common.h"
#include "ops/gather.h"
#include "ops/layout.h"
#include "ops/sequence.h"
#include "ops/shape.h"
#include "ops/slice.h"
#include "ops/unary.h"

namespace vivace {
namespace {

void CheckBlock(Value x, const Shape& block) {
  const bool positive = std::all_of(block.begin(), block.end(), [](int64_t n) { return n > 0; });
  if (!positive || block.size() >= x.rank()) {
    Fail<InputError>("blocks of {} do not fit a tensor of shape {}", block, x.dims());
  }
}

Value Margins(Value margins, const Shape& block) {
  return EnsureShape(Cast(AsIndex(margins), DType::kInt64), {block.size(), 2});
}

// The sizes of `x` before `axis`, then `middle`, then those after it.
std::vector<Size> SizesAround(Value x, int axis, const std::vector<Size>& middle) {
  std::vector<Size> sizes;
  for (int i = 0; i < x.rank(); ++i) {
    if (i != axis) sizes.emplace_back(SizeOf(x, i));
    if (i == axis) sizes.insert(sizes.end(), middle.begin(), middle.end());
  }
  return sizes;
}

Value SplitAxis(Value x, int axis, Size outer, Size inner) {
  return Reshape(x, SizesAround(x, axis, {outer, inner}));
}

// Makes one axis of `axis` and the next.
Value JoinAxes(Value x, int axis) {
  std::vector<Size> sizes = SizesAround(x, axis, {SizeOf(x, axis) * SizeOf(x, axis + 1)});
  sizes.erase(sizes.begin() + axis + 1);
  return Reshape(x, sizes);
}

Value Divided(Value x, int axis, int64_t block) { return SizeOf(x, axis) / Int(block); }

}  // namespace

// An axis at a time, so that the rank grows by one at most.
Value SpaceToBatch(Value x, const Shape& block, Value paddings) {
  CheckBlock(x, block);
  paddings = Margins(paddings, block);
  const auto side = [&](int which) {
    const std::vector<int64_t> rest(x.rank() - 1 - block.size(), 0);
    return MakeShape({0, At(paddings, 1, which), Ints(rest)});
  };
  x = Pad(x, side(0), side(1));
  for (int axis = block.size(); axis > 0; --axis) {
    x = SplitAxis(x, axis, Divided(x, axis, block[axis - 1]), block[axis - 1]);
    x = JoinAxes(MoveAxis(x, axis + 1, 0), 0);
  }
  return x;
}

Value BatchToSpace(Value x, const Shape& block, Value crops) {
  CheckBlock(x, block);
  crops = Margins(crops, block);
  for (int axis = 1; axis <= block.size(); ++axis) {
    x = SplitAxis(x, 0, block[axis - 1], Divided(x, 0, block[axis - 1]));
    x = JoinAxes(MoveAxis(x, 0, axis + 1), axis);
    const Value crop = At(crops, 0, axis - 1);
    x = Slice(x, axis, At(crop, 0, 0), SizeOf(x, axis) - At(crop, 0, 1));
  }
  return x;
}

Value SpaceToDepth(Value x, int64_t block) {
  x = EnsureShape(x, Shape::Filled(4, kAnySize));
  CheckBlock(x, {block});
  const Value height = Divided(x, 1, block);
  const Value width = Divided(x, 2, block);
  const Value line = SizeOf(x, 3) * Int(block);
  const Value tiles = Reshape(x, {SizeOf(x, 0), height, block, width, line});
  return Reshape(MoveAxis(tiles, 2, 3), {SizeOf(x, 0), height, width, line * Int(block)});
}

Value DepthToSpace(Value x, int64_t block) {
  x = EnsureShape(x, Shape::Filled(4, kAnySize));
  CheckBlock(x, {block});
  const Value line = Divided(x, 3, block);
  const Value tiles = Reshape(x, {SizeOf(x, 0), SizeOf(x, 1), SizeOf(x, 2), block, line});
  return Reshape(MoveAxis(tiles, 3, 2), {SizeOf(x, 0), SizeOf(x, 1) * Int(block),
                                         SizeOf(x, 2) * Int(block), line / Int(block)});
}

Value ReverseSequence(Value x, Value lengths, int axis, int batch_axis) {
  axis = ResolveAxis(axis, x.rank());
  batch_axis = ResolveAxis(batch_axis, x.rank());
  if (axis == batch_axis) Fail<InputError>("axis {} is both the batch and the sequence", axis);
  const int along = axis < batch_axis ? axis + 1 : axis;
  const Value ends = ExpandDims(EnsureShape(Cast(AsIndex(lengths), DType::kInt64), {kAnySize}), 1);
  const Value steps = Iota(SizeOf(x, axis));
  // A length out of range leads to a position out of range, which the gather reports.
  const Value mirrored = Or(Less(steps, ends), Less(ends, Int(0)));
  const Value sources = Select(mirrored, ends - 1 - steps, steps);
  const Value reversed =
      Gather(MoveAxis(x, batch_axis, 0), sources, {.axis = along, .batch_axes = 1});
  return MoveAxis(reversed, 0, batch_axis);
}

Value Roll(Value x, int axis, Value shift) {
  const Value length = SizeOf(x, axis);
  const Value sources = Iota(length) - Cast(AsIndex(shift), DType::kInt64);
  return Gather(x, Binary(BinaryFn::kFloorMod, sources, length), {.axis = axis});
}

}  // namespace vivace
