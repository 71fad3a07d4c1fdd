#include "ops/array/rearrange.h"

#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/sequence.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"

namespace vivace {
namespace {

void CheckBlock(int64_t block) {
  if (block < 1) Fail<InputError>("its blocks have a size of {}", block);
}

Value Divided(Value x, int axis, int64_t block) { return SizeOf(x, axis) / Int(block); }

}  // namespace

Value SpaceToDepth(Value x, int64_t block) {
  x = EnsureShape(x, Shape::Filled(4, kAnySize));
  CheckBlock(block);
  const Value height = Divided(x, 1, block);
  const Value width = Divided(x, 2, block);
  const Value line = SizeOf(x, 3) * Int(block);
  const Value tiles = Reshape(x, {SizeOf(x, 0), height, block, width, line});
  return Reshape(MoveAxis(tiles, 2, 3), {SizeOf(x, 0), height, width, line * Int(block)});
}

Value DepthToSpace(Value x, int64_t block) {
  x = EnsureShape(x, Shape::Filled(4, kAnySize));
  CheckBlock(block);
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

Value PadAxis(Value x, int axis, Value before, Value after, Value fill) {
  std::vector<int64_t> along(x.rank(), 0);
  along[ResolveAxis(axis, x.rank())] = 1;
  return Pad(x, Ints(along) * before, Ints(along) * after, PadMode::kConstant, fill);
}

Value SlidingWindows(Value x, int axis, int64_t taps, const Window& window, Value fill) {
  if (taps < 1) Fail<InputError>("a window has a size of {}", taps);
  const Window whole = window.Completed(1);
  const Value stride = Int(whole.strides[0]);
  const Value span = Int(whole.Span(0, taps).value());
  Value before = Int(whole.before[0]);
  Value after = Int(whole.after[0]);
  if (whole.same) {
    const Value size = SizeOf(x, axis);
    const Value missing =
        Maximum(((size + stride - 1) / stride - 1) * stride + span - size, Int(0));
    before = missing / 2;
    after = missing - before;
  }
  x = PadAxis(x, axis, before, after, fill);
  const Value starts = Iota((SizeOf(x, axis) + stride - span) / stride) * stride;
  return Gather(x, ExpandDims(starts, 1) + Iota(Int(taps)) * Int(whole.dilations[0]),
                {.axis = axis});
}

}  // namespace vivace
