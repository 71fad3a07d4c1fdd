// Ops that cut blocks out of a tensor, or write one into it.

#include "graph/builder.h"
#include "import/tflite/op_table.h"
#include "ops/array/layout.h"
#include "ops/array/strided_slice.h"
#include "ops/control/list.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"

namespace vivace::tflite {
namespace {

Size Plus(const Size& a, const Size& b) {
  if (a.value || b.value) return a.ToValue() + b.ToValue();
  return (Dim(a.number) + Dim(b.number)).value();
}

// From `begin`, `size` elements along each axis, or all the rest for -1.
Value SliceBlock(Operation& op) {
  std::vector<Index> ranges;
  Shape sizes;
  for (int axis = 0; axis < op.Input(1).size(0); ++axis) {
    const Size begin = Element(op.Input(1), axis);
    const Size size = Element(op.Input(2), axis);
    Size end = kToEnd;
    if (size.value) {
      end = Select(Less(size.ToValue(), Int(0)), Int(kToEnd), Plus(begin, size).ToValue());
    } else if (size.number >= 0) {
      end = Plus(begin, size);
    }
    ranges.push_back({.begin = begin, .end = end});
    sizes.push_back(size.value || size.number < 0 ? kAnySize : size.number);
  }
  return EnsureShape(Subscript(op.Input(0), ranges), sizes);
}

Value StridedSlice(Operation& op) {
  const auto& options = op.Options<schema::StridedSlice>();
  const SliceMasks masks = {options.begin_mask(), options.end_mask(), options.ellipsis_mask(),
                            options.new_axis_mask(), options.shrink_axis_mask()};
  // In TensorFlow Lite, a position that is also in the begin mask is the first.
  const auto begin = [&](int i) {
    return i < 32 && (masks.begin >> i & 1) != 0 ? Size(0) : Element(op.Input(1), i);
  };
  std::vector<Index> indices = DecodeStridedSlice(masks, op.Integers(3), begin,
                                                  [&](int i) { return Element(op.Input(2), i); });
  for (Index& index : indices) {
    if (index.end && options.offset()) index.end = Plus(index.begin.value_or(0), *index.end);
  }
  return Subscript(op.Input(0), indices);
}

Values SplitEqually(Operation& op) { return Split(op.Input(1), op.Axis(0), op.output_count()); }
Values SplitV(Operation& op) { return SplitBySizes(op.Input(0), op.Axis(2), op.Integers(1)); }

Values Unpack(Operation& op) {
  return Unstack(op.Input(0), op.Options<schema::Unpack>().axis(), op.output_count());
}

Value DynamicUpdateSlice(Operation& op) { return SetBlock(op.Input(0), op.Input(2), op.Input(1)); }

constexpr OpKind kOps[] = {
    {"DYNAMIC_UPDATE_SLICE", DynamicUpdateSlice},
    {"SLICE", SliceBlock},
    {"SPLIT", SplitEqually},
    {"SPLIT_V", SplitV},
    {"STRIDED_SLICE", StridedSlice},
    {"UNPACK", Unpack},
};

}  // namespace

OpTable SlicingOps() { return kOps; }

}  // namespace vivace::tflite
