#include "ops/array/slice.h"

#include <algorithm>

#include "ops/array/gather.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/strided.h"

namespace vivace {
namespace {

constexpr int64_t kPastStart = Dim::kLowest;

struct Range {
  int64_t first;
  int64_t count;
};

Range Resolve(int64_t size, int64_t begin, int64_t end, int64_t step) {
  const int64_t lowest = step > 0 ? 0 : -1;
  const auto cut = [&](int64_t at) {
    return std::clamp(at < 0 ? at + size : at, lowest, lowest + size);
  };
  const int64_t span = step > 0 ? cut(end) - cut(begin) : cut(begin) - cut(end);
  return {cut(begin), span > 0 ? 1 + (span - 1) / std::abs(step) : 0};
}

Dim SlicedSize(Dim size, Dim begin, Dim end, int64_t step) {
  if (size.known() && begin.known() && end.known()) {
    return Resolve(size.value(), begin.value(), end.value(), step).count;
  }
  const bool forwards = step == 1 && begin == 0 && (end == kToEnd || end == size);
  const bool backwards = step == -1 && (begin == -1 || begin == kToEnd) && end == kPastStart;
  return forwards || backwards ? size : Dim();
}

// Gathers the ranges of a subscript, to make one op of them.
class Ranges {
 public:
  void Add(int axis, const Index& index) {
    if (index.step == 0 || index.step == INT64_MIN) {
      Fail<InputError>("a slice has a step of {}", index.step);
    }
    const Size begin = index.begin.value_or(index.step > 0 ? 0 : kToEnd);
    const Size end = index.end.value_or(index.step > 0 ? kToEnd : kPastStart);
    const bool whole = !begin.value && begin.number == 0 && !end.value && end.number == kToEnd;
    if (whole && index.step == 1) return;
    op_.axes.push_back(axis);
    op_.steps.push_back(index.step);
    begins_.push_back(begin);
    ends_.push_back(end);
  }

  Value Apply(Value x) const {
    return begins_.empty() ? x : Emit(op_, {x, MakeShape(begins_), MakeShape(ends_)}, x.dtype());
  }

 private:
  SliceOp op_;
  std::vector<Size> begins_;
  std::vector<Size> ends_;
};

bool UsesAnAxis(const Index& index) { return index.kind <= Index::kPosition; }

// `x`, checked in each call to have `size` along an axis.
Value EnsureSize(Value x, int axis, Size size) {
  std::vector<Size> shape;
  if (!size.value && x.ranked()) {
    Shape declared = Shape::Filled(x.rank(), kAnySize);
    declared[ResolveAxis(axis, x.rank())] = size.number;
    return EnsureShape(x, declared);
  }
  shape.emplace_back(Slice(ShapeOf(x), 0, 0, axis));
  shape.push_back(size);
  if (axis != -1) shape.emplace_back(Slice(ShapeOf(x), 0, axis + 1));
  return Reshape(x, shape);
}

}  // namespace

void SliceOp::Infer(Inference& shapes) const {
  Dims dims = shapes.dims(0);
  const Dims begins = shapes.contents(1);
  const Dims ends = shapes.contents(2);
  const PerAxis<bool> marked = MarkAxes(axes, dims.size());
  if (begins.size() != axes.size() || ends.size() != axes.size() ||
      std::count(marked.begin(), marked.end(), true) != axes.size()) {
    Fail<InputError>("a slice from {} to {} does not fit shape {}", begins, ends, dims);
  }
  for (int i = 0; i < axes.size(); ++i) {
    Dim& dim = dims[ResolveAxis(axes[i], dims.size())];
    dim = SlicedSize(dim, begins[i], ends[i], steps[i]);
  }
  shapes.Set(0, dims);
}

std::pair<const std::byte*, Shape> SliceOp::Locate(const Frame& frame) const {
  const TensorView& x = frame.input(0);
  Strides strides = DenseStrides(x.shape());
  int64_t start = 0;
  for (int i = 0; i < axes.size(); ++i) {
    const int axis = ResolveAxis(axes[i], x.rank());
    const Range range =
        Resolve(x.dim(axis), IndexAt(frame.input(1), i), IndexAt(frame.input(2), i), steps[i]);
    start += range.first * strides[axis];
    if (range.count > 1) strides[axis] *= steps[i];
  }
  return {x.bytes() + start * SizeOf(x.dtype()), strides};
}

void SliceOp::Evaluate(Frame& frame) const {
  const TensorView& y = frame.output();
  if (y.size() == 0) return;
  const auto [start, strides] = Locate(frame);
  CopyStrided(y.dtype(), y.shape(), start, strides, y.bytes(), DenseStrides(y.shape()));
}

Dims SliceOp::Contents(const Inference& shapes) const {
  const Dims all = shapes.contents(0);
  const Range range =
      Resolve(all.size(), shapes.contents(1)[0].value(), shapes.contents(2)[0].value(), steps[0]);
  // The result's length is known, so its bounds are too, unless it is the whole.
  if (!shapes.contents(2)[0].known()) return all;
  Dims contents;
  for (int64_t i = 0; i < range.count; ++i) {
    contents.push_back(all[static_cast<int>(range.first + i * steps[0])]);
  }
  return contents;
}

bool SliceOp::KeepsRowsApart(const Node& node) const {
  return std::all_of(axes.begin(), axes.end(),
                     [&](int64_t axis) { return WorksWithinRows(node, axis); });
}

Value Slice(Value x, int axis, Size begin, Size end, int64_t step) {
  Ranges ranges;
  ranges.Add(axis, {.begin = begin, .end = end, .step = step});
  return ranges.Apply(x);
}

Value At(Value x, int axis, Size position) {
  return Gather(x, position.ToValue(), {.axis = axis, .out_of_range = OutOfRange::kCountFromEnd});
}

Value Reverse(Value x, int axis) { return Slice(x, axis, -1, kPastStart, -1); }

Values Split(Value x, int axis, int count) {
  if (count < 1) Fail<InputError>("a tensor cannot be split into {} parts", count);
  if (x.ranked() && x.dim(axis).known() && x.size(axis) % count != 0) {
    Fail<InputError>("axis {} of shape {} cannot be split into {} equal parts", axis, x.dims(),
                     count);
  }
  const Value size = SizeOf(x, axis) / Int(count);
  if (size.literal() == nullptr) x = EnsureSize(x, axis, size * Int(count));
  Values parts;
  for (int i = 0; i < count; ++i) parts.push_back(Slice(x, axis, size * Int(i), size * Int(i + 1)));
  return parts;
}

Values SplitBySizes(Value x, int axis, const std::vector<int64_t>& sizes) {
  const auto open = std::count(sizes.begin(), sizes.end(), -1);
  Dim fixed = 0;
  for (const int64_t size : sizes) {
    if (size < -1 || open > 1) Fail<InputError>("a tensor cannot be split into a part of {}", size);
    fixed = fixed + std::max<int64_t>(size, 0);
  }
  const Value rest = Maximum(SizeOf(x, axis) - Int(fixed.value()), Int(0));
  x = EnsureSize(x, axis, open > 0 ? Size(rest + Int(fixed.value())) : Size(fixed.value()));
  Values parts;
  Value begin = Int(0);
  for (const int64_t size : sizes) {
    const Value end = begin + (size < 0 ? rest : Int(size));
    parts.push_back(Slice(x, axis, begin, end));
    begin = end;
  }
  return parts;
}

Values Unstack(Value x, int axis, int count) {
  x = EnsureSize(x, axis, count);
  Values parts;
  for (int i = 0; i < count; ++i) parts.push_back(At(x, axis, i));
  return parts;
}

Value Subscript(Value x, const std::vector<Index>& indices) {
  const auto is_ellipsis = [](const Index& index) { return index.kind == Index::kEllipsis; };
  const auto used = std::count_if(indices.begin(), indices.end(), UsesAnAxis);
  if (std::count_if(indices.begin(), indices.end(), is_ellipsis) > 1) {
    Fail<InputError>("a subscript has more than one ellipsis");
  }
  if (x.ranked() && used > x.rank()) {
    Fail<InputError>("{} indices are too many for shape {}", used, x.dims());
  }
  // Axes before the ellipsis count from the start and those after it from the end, so the rank need
  // not be known. All ranges go first; then each side is walked from its own end inwards.
  const auto ellipsis = std::find_if(indices.begin(), indices.end(), is_ellipsis);
  const std::vector<Index> left(indices.begin(), ellipsis);
  std::vector<Index> right(ellipsis == indices.end() ? ellipsis : ellipsis + 1, indices.end());
  std::reverse(right.begin(), right.end());
  const std::pair<const std::vector<Index>&, int> sides[] = {{left, 1}, {right, -1}};

  Ranges ranges;
  for (const auto& [side, direction] : sides) {
    int axis = direction > 0 ? 0 : -1;
    for (const Index& index : side) {
      if (index.kind == Index::kRange) ranges.Add(axis, index);
      if (UsesAnAxis(index)) axis += direction;
    }
  }
  x = ranges.Apply(x);
  for (const auto& [side, direction] : sides) {
    int axis = direction > 0 ? 0 : -1;
    for (const Index& index : side) {
      if (index.kind == Index::kPosition) x = At(x, axis, index.begin.value_or(0));
      if (index.kind == Index::kNewAxis) x = ExpandDims(x, axis);
      if (index.kind != Index::kPosition) axis += direction;
    }
  }
  return x;
}

}  // namespace vivace
