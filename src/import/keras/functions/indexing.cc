#include "import/keras/functions/common.h"
#include "ops/array/gather.h"
#include "ops/array/sequence.h"
#include "ops/array/strided_slice.h"

namespace vivace::keras {
namespace {

Index IndexOf(const Object& key) {
  if (key.is_none()) return {Index::kNewAxis};
  if (key.kind() == Object::kEllipsis) return {Index::kEllipsis};
  if (key.kind() != Object::kSlice) {
    if (key.is_sequence() || (key.is_tensor() && key.ToValue().rank() > 0)) {
      Fail<UnsupportedError>("a tensor as an index is not computed");
    }
    return {Index::kPosition, key.ToSize()};
  }
  const Object::Items& parts = key.items();
  Index range{.step = parts[2].Or(1).AsInt()};
  if (!parts[0].is_none()) range.begin = parts[0].ToSize();
  if (!parts[1].is_none()) range.end = parts[1].ToSize();
  return range;
}

// JSON does not keep tuples apart from lists, so both are subscripts of several axes.
Object GetItem(const Call& call) {
  if (call[1].is_tensor() && IsInteger(call.value(1).dtype()) && call.value(1).rank() > 0) {
    return Gather(call.value(0), call.value(1), {.out_of_range = OutOfRange::kCountFromEnd});
  }
  std::vector<Index> indices;
  for (const Object& key : call[1].is_sequence() ? call[1].items() : Object::Items{call[1]})
    indices.push_back(IndexOf(key));
  return Subscript(call.value(0), indices);
}

Object StridedSlice(const Call& call) {
  enum {
    kX,
    kBegin,
    kEnd,
    kStrides,
    kBeginMask,
    kEndMask,
    kEllipsisMask,
    kNewAxisMask,
    kShrinkMask
  };
  const Value begins = call[kBegin].ToShape();
  const Value ends = call[kEnd].ToShape();
  const std::vector<int64_t> steps = call[kStrides].is_none()
                                         ? std::vector<int64_t>(Object(begins.size(0)).AsAxis(), 1)
                                         : call[kStrides].AsInts();
  const auto mask = [&](int i) { return call[i].Or(0).AsInt(); };
  const SliceMasks masks = {mask(kBeginMask), mask(kEndMask), mask(kEllipsisMask),
                            mask(kNewAxisMask), mask(kShrinkMask)};
  return Subscript(call.value(kX),
                   DecodeStridedSlice(
                       masks, steps, [&](int i) -> Size { return At(begins, 0, i); },
                       [&](int i) -> Size { return At(ends, 0, i); }));
}

// A size of -1 takes the rest.
Object SliceFunction(const Call& call) {
  const Value x = call.value(0);
  const Value begins = call[1].ToShape();
  const Value sizes = call[2].ToShape();
  const Value ends = Select(Less(sizes, Int(0)), Int(kToEnd), begins + sizes);
  std::vector<Index> indices;
  for (int axis = 0; axis < x.rank(); ++axis)
    indices.push_back({Index::kRange, At(begins, 0, axis), At(ends, 0, axis)});
  return Subscript(x, indices);
}

Object GatherFunction(const Call& call) {
  const int batch_axes = call[4].Or(0).AsAxis();
  return Gather(call.value(0), call.value(1), {call[3].Or(batch_axes).AsAxis(), batch_axes});
}

Object Take(const Call& call) {
  return Gather(FlatUnless(call[2], call.value(0)), call.value(1),
                {call[2].Or(0).AsAxis(), 0, OutOfRange::kCountFromEnd});
}

Object TakeAlongAxis(const Call& call) {
  const int axis = call[2].Or(0).AsAxis();
  const Value x = MoveAxis(FlatUnless(call[2], call.value(0)), axis, -1);
  const Value indices = MoveAxis(call.value(1), axis, -1);
  const Value shape = MakeShape({Slice(ShapeOf(x), 0, 0, -1), SizeOf(indices, -1)});
  return MoveAxis(Gather(x, BroadcastTo(indices, shape),
                         {x.rank() - 1, x.rank() - 1, OutOfRange::kCountFromEnd}),
                  -1, axis);
}

Object GatherNdFunction(const Call& call) {
  if (call[2].Or(0).AsInt() != 0) Fail<UnsupportedError>("batch_dims is not computed");
  return GatherNd(call.value(0), call.value(1));
}

// Keeps the diagonals from `lowest` to `highest`, where those above the main one count up.
Value Band(Value x, int64_t lowest, int64_t highest) {
  const Value diagonal = Iota(SizeOf(x, -1)) - ExpandDims(Iota(SizeOf(x, -2)), 1);
  return Select(And(GreaterEqual(diagonal, Int(lowest)), LessEqual(diagonal, Int(highest))), x,
                Scalar(0, x.dtype()));
}

Object BandPart(const Call& call) {
  const auto count = [&](int i) { return call[i].AsInt() < 0 ? kToEnd : call[i].AsInt(); };
  return Band(call.value(0), -count(1), count(2));
}

constexpr FunctionKind kFunctions[] = {
    {"operator.getitem ops.get_item", "x|tensor key|slice_spec", GetItem},
    {"tf.strided_slice",
     "input_|input begin end strides begin_mask end_mask ellipsis_mask new_axis_mask "
     "shrink_axis_mask",
     StridedSlice},
    {"slice", "input_|input|inputs begin|start_indices size|shape", SliceFunction},
    {"gather", "params|reference indices validate_indices axis batch_dims", GatherFunction},
    {"raw.GatherV2", "params indices axis batch_dims",
     [](const Call& call) {
       return GatherFunction({{call[0], call[1], {}, call[2], call[3]}});
     }},
    {"ops.take", "x indices axis", Take},
    {"ops.take_along_axis", "x indices axis", TakeAlongAxis},
    {"tf.gather_nd", "params indices batch_dims", GatherNdFunction},
    {"tf.band_part raw.MatrixBandPart", "input num_lower num_upper", BandPart},
    {"ops.tril", "x k=0",
     [](const Call& call) -> Object { return Band(call.value(0), -kToEnd, call[1].AsInt()); }},
    {"ops.triu", "x k=0",
     [](const Call& call) -> Object { return Band(call.value(0), call[1].AsInt(), kToEnd); }},
};

}  // namespace

FunctionTable IndexingFunctions() { return kFunctions; }

}  // namespace vivace::keras
