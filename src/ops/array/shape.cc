#include "ops/array/shape.h"

#include <algorithm>

#include "graph/symbols.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/common.h"
#include "ops/math/unary.h"

namespace vivace {
namespace {

// The size that -1 stands for. Symbols on both sides cancel, so (batch, 4, 5) as (-1, 20) keeps its
// batch. A symbol that turns out to be 0 cancels too, since zeros are passed over.
Dim RemainingSize(Dims from, const Dims& others) {
  const bool skip_zeros = std::count(others.begin(), others.end(), Dim(0)) > 0;
  Dim divisor = 1;
  for (const Dim dim : others) {
    const Dim* twin = std::find(from.begin(), from.end(), dim);
    if (dim.is_symbol() && twin != from.end()) {
      from.Erase(static_cast<int>(twin - from.begin()));
    } else if (dim != 0) {
      divisor = divisor * dim;
    }
  }
  Dim size = 1;
  for (const Dim dim : from) {
    if (skip_zeros && !dim.known()) return {};
    if (!skip_zeros || dim != 0) size = size * dim;
  }
  return size == 0 && !divisor.known() ? Dim() : ExactQuotient(size, divisor);
}

}  // namespace

bool ViewOp::KeepsRowsApart(const Node& node) { return OnlyFirstCarriesBatch(node); }

void ShapeOfOp::Infer(Inference& shapes) {
  shapes.Set(0, {shapes.ranked(0) ? Dim(shapes.dims(0).size()) : Dim()});
}

void ShapeOfOp::Evaluate(Frame& frame) {
  const Shape& shape = frame.input(0).shape();
  std::copy(shape.begin(), shape.end(), frame.out<int64_t>());
}

void BroadcastSizesOp::Infer(Inference& shapes) {
  shapes.Ranked(0, 0, "a size");
  shapes.Set(0, shapes.Ranked(1, 0, "a size"));
}

// Sizes that do not fit are reported by the op that broadcasts them.
void BroadcastSizesOp::Evaluate(Frame& frame) {
  const int64_t first = *frame.in<int64_t>(0);
  *frame.out<int64_t>() = first == 1 ? *frame.in<int64_t>(1) : first;
}

Dims BroadcastSizesOp::Contents(const Inference& shapes) {
  return Broadcast(shapes.contents(0), shapes.contents(1));
}

void ReshapeOp::Infer(Inference& shapes) {
  const Dims asked = shapes.contents(1);
  Dims result = asked;
  int open = -1;
  for (int axis = 0; axis < asked.size(); ++axis) {
    if (!asked[axis].known() || asked[axis].value() >= 0) continue;
    if (asked[axis] != -1 || open >= 0) Fail<InputError>("{} is not a shape", asked);
    open = axis;
  }
  if (open >= 0) {
    Dims others = asked;
    others.Erase(open);
    result[open] = shapes.ranked(0) ? RemainingSize(shapes.dims(0), others) : Dim();
  }
  if (shapes.ranked(0) && Differ(Product(shapes.dims(0)), Product(result))) {
    Fail<InputError>("a tensor of shape {} cannot be reshaped to {}", shapes.dims(0), asked);
  }
  shapes.Set(0, result);
}

void ExpandDimsOp::Infer(Inference& shapes) const {
  Dims dims = shapes.dims(0);
  dims.Insert(ResolveAxis(axis, dims.size() + 1), 1);
  shapes.Set(0, dims);
}

void SqueezeOp::Infer(Inference& shapes) const {
  const Dims dims = shapes.dims(0);
  if (axes.empty() && !KnownShape(dims)) return;
  const PerAxis<bool> marked = MarkAxes(axes, dims.size());
  Dims kept;
  for (int axis = 0; axis < dims.size(); ++axis) {
    if (marked[axis] && Differ(dims[axis], 1)) {
      Fail<InputError>("axis {} of shape {} cannot be squeezed: its size is not 1", axis, dims);
    }
    if (axes.empty() ? dims[axis] != 1 : !marked[axis]) kept.push_back(dims[axis]);
  }
  shapes.Set(0, kept);
}

void EnsureShapeOp::Infer(Inference& shapes) const {
  shapes.Set(0, shapes.Expect(0, DimsOfDeclared(declared), "a tensor"));
}

PerAxis<bool> MarkAxes(const Shape& axes, int rank) {
  auto marked = PerAxis<bool>::Filled(rank, false);
  for (const int64_t axis : axes) marked[ResolveAxis(axis, rank)] = true;
  return marked;
}

Value ShapeOf(Value x) { return Emit(ShapeOfOp{}, {x}, DType::kInt64); }

Value BroadcastSizes(Value a, Value b) { return Emit(BroadcastSizesOp{}, {a, b}, DType::kInt64); }

Value SizeOf(Value x, int axis) {
  if (x.ranked() && x.dim(axis).known()) return Int(x.size(axis));
  return Gather(ShapeOf(x), Int(axis), {.out_of_range = OutOfRange::kCountFromEnd});
}

Value Size::ToValue() const { return value ? Cast(AsIndex(value), DType::kInt64) : Int(number); }

Value MakeShape(const std::vector<Size>& parts) {
  if (std::none_of(parts.begin(), parts.end(), [](const Size& part) { return bool{part.value}; })) {
    std::vector<int64_t> numbers;
    numbers.reserve(parts.size());
    for (const Size& part : parts) numbers.push_back(part.number);
    return Ints(numbers);
  }
  Values vectors;
  for (const Size& part : parts) {
    const Value value = part.ToValue();
    vectors.push_back(value.ranked() && value.rank() == 1 ? value : Reshape(value, {-1}));
  }
  return Concat(vectors, 0);
}

Value Reshape(Value x, Value shape) { return Emit(ReshapeOp{}, {x, AsIndex(shape)}, x.dtype()); }

Value ExpandDims(Value x, int axis) { return Emit(ExpandDimsOp{{}, axis}, {x}, x.dtype()); }

Value Squeeze(Value x, const Shape& axes) {
  return axes.empty() ? x : Emit(SqueezeOp{{}, axes}, {x}, x.dtype());
}

Value SqueezeAll(Value x) { return Emit(SqueezeOp{}, {x}, x.dtype()); }

Value EnsureShape(Value x, const Shape& declared) {
  if (x.ranked() && Unify(x.dims(), DimsOfDeclared(declared)) == x.dims()) return x;
  return Emit(EnsureShapeOp{{}, declared}, {x}, x.dtype());
}

}  // namespace vivace
