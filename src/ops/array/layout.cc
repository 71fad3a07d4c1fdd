#include "ops/array/layout.h"

#include <algorithm>
#include <cstring>

#include "base/copy_rows.h"
#include "ops/array/shape.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/strided.h"

namespace vivace {
namespace {

// The contents of an input that has a count for each of `rank` axes.
Dims CountsFor(const Inference& shapes, int input, int rank, std::string_view role) {
  const Dims counts = shapes.contents(input);
  const auto negative = [](Dim count) { return count.known() && count.value() < 0; };
  if (counts.size() != rank || std::any_of(counts.begin(), counts.end(), negative)) {
    Fail<InputError>("{} is {}, but must be {} numbers, none negative", role, counts, rank);
  }
  return counts;
}

// Copies `count` planes along `axis` within `tensor`, reading from plane `from` on by `step`. Only
// the block `extent`, which starts at `origin`, is touched on the other axes.
void CopyPlanes(const TensorView& tensor, std::byte* origin, Shape extent, int axis, int64_t from,
                int64_t step, int64_t to, int64_t count) {
  const Strides strides = DenseStrides(tensor.shape());
  const auto plane = strides[axis] * static_cast<int64_t>(SizeOf(tensor.dtype()));
  Strides reading = strides;
  reading[axis] *= step;
  extent[axis] = count;
  CopyStrided(tensor.dtype(), extent, origin + from * plane, reading, origin + to * plane, strides);
}

}  // namespace

void TransposeOp::Infer(Inference& shapes) const {
  const Dims dims = shapes.ranked(0) ? shapes.Ranked(0, order.size(), "the tensor to transpose")
                                     : Dims::Filled(order.size(), Dim());
  Dims result;
  for (const int64_t axis : order) result.push_back(dims[static_cast<int>(axis)]);
  shapes.Set(0, result);
}

void TransposeOp::Evaluate(Frame& frame) const {
  const TensorView& x = frame.input(0);
  const TensorView& y = frame.output();
  const Strides dense = DenseStrides(x.shape());
  Strides strides;
  for (const int64_t axis : order) strides.push_back(dense[static_cast<int>(axis)]);
  CopyStrided(x.dtype(), y.shape(), x.bytes(), strides, y.bytes(), DenseStrides(y.shape()));
}

void ConcatOp::Infer(Inference& shapes) const {
  Dims result = shapes.dims(0);
  const int along = ResolveAxis(axis, result.size());
  for (int i = 1; i < shapes.input_count(); ++i) {
    const Dim so_far = std::exchange(result[along], Dim());
    const std::optional<Dims> unified = Unify(result, shapes.dims(i));
    if (!unified) {
      Fail<InputError>("shapes {} and {} cannot be joined on axis {}", shapes.dims(0),
                       shapes.dims(i), axis);
    }
    result = *unified;
    result[along] = so_far + result[along];
  }
  shapes.Set(0, result);
}

void ConcatOp::Evaluate(Frame& frame) const {
  const TensorView& y = frame.output();
  if (y.size() == 0) return;
  const int along = ResolveAxis(axis, y.rank());

  const AroundAxis around(y.shape(), along);
  const size_t plane = around.inner * SizeOf(y.dtype());
  // A block of rows at a time, so that every part finds the output still in cache.
  const int64_t row_bytes = around.length * plane;
  const int64_t block = std::max<int64_t>((16 << 10) / row_bytes, 1);
  for (int64_t row = 0; row < around.outer; row += block) {
    std::byte* start = y.bytes() + row * row_bytes;
    for (int i = 0; i < frame.input_count(); ++i) {
      const int64_t width = frame.input(i).dim(along) * plane;
      CopyRows(frame.input(i).bytes() + row * width, width, start, row_bytes,
               std::min(block, around.outer - row), width);
      start += width;
    }
  }
}

Dims ConcatOp::Contents(const Inference& shapes) {
  Dims contents;
  for (int i = 0; i < shapes.input_count(); ++i) contents.Append(shapes.contents(i));
  return contents;
}

bool ConcatOp::KeepsRowsApart(const Node& node) const {
  return ResolveAxis(axis, node.output().rank()) != 0;
}

void BroadcastToOp::Infer(Inference& shapes) {
  const Dims target = shapes.contents(1);
  if (shapes.ranked(0) && !Unify(Broadcast(shapes.dims(0), target), target)) {
    Fail<InputError>("shape {} cannot be broadcast to {}", shapes.dims(0), target);
  }
  shapes.Set(0, target);
}

void BroadcastToOp::Evaluate(Frame& frame) {
  const TensorView& x = frame.input(0);
  const TensorView& y = frame.output();
  CopyStrided(x.dtype(), y.shape(), x.bytes(), BroadcastStrides(x.shape(), y.rank()), y.bytes(),
              DenseStrides(y.shape()));
}

bool BroadcastToOp::KeepsRowsApart(const Node& node) { return BroadcastsWithinRows(node); }

void TileOp::Infer(Inference& shapes) {
  Dims dims = shapes.dims(0);
  const Dims counts = CountsFor(shapes, 1, dims.size(), "the number of tiles");
  for (int axis = 0; axis < dims.size(); ++axis) dims[axis] = dims[axis] * counts[axis];
  shapes.Set(0, dims);
}

void TileOp::Evaluate(Frame& frame) {
  const TensorView& x = frame.input(0);
  const TensorView& y = frame.output();
  if (y.size() == 0) return;
  Shape done = x.shape();
  CopyStrided(x.dtype(), done, x.bytes(), DenseStrides(done), y.bytes(), DenseStrides(y.shape()));
  for (int axis = y.rank() - 1; axis >= 0; --axis) {
    while (done[axis] < y.dim(axis)) {  // Doubles what is there.
      const int64_t count = std::min(done[axis], y.dim(axis) - done[axis]);
      CopyPlanes(y, y.bytes(), done, axis, 0, 1, done[axis], count);
      done[axis] += count;
    }
  }
}

std::string PadOp::Attributes() const {
  return mode == PadMode::kConstant  ? "constant"
         : mode == PadMode::kReflect ? "reflect"
                                     : "symmetric";
}

void PadOp::Infer(Inference& shapes) const {
  Dims dims = shapes.dims(0);
  shapes.Expect(3, {}, "the value to pad with");
  for (const int side : {1, 2}) {
    const Dims counts = CountsFor(shapes, side, dims.size(), "the padding");
    for (int axis = 0; axis < dims.size(); ++axis) {
      const Dim spare = shapes.dims(0)[axis] - counts[axis] - (mode == PadMode::kReflect ? 1 : 0);
      if (mode != PadMode::kConstant && counts[axis] != 0 && spare.known() && spare.value() < 0) {
        Fail<InputError>("shape {} is too small to mirror by {}", shapes.dims(0), counts);
      }
      dims[axis] = dims[axis] + counts[axis];
    }
  }
  shapes.Set(0, dims);
}

void PadOp::Evaluate(Frame& frame) const {
  const TensorView& x = frame.input(0);
  const TensorView& y = frame.output();
  if (y.size() == 0) return;
  const Strides strides = DenseStrides(y.shape());
  const auto element = static_cast<int64_t>(SizeOf(y.dtype()));
  if (mode == PadMode::kConstant) {
    CopyStrided(y.dtype(), {y.size()}, frame.input(3).bytes(), {0}, y.bytes(), {1});
  }
  std::byte* origin = y.bytes();
  for (int axis = 0; axis < y.rank(); ++axis) {
    origin += IndexAt(frame.input(1), axis) * strides[axis] * element;
  }
  CopyStrided(y.dtype(), x.shape(), x.bytes(), DenseStrides(x.shape()), origin, strides);
  if (mode == PadMode::kConstant) return;

  // One axis at a time, each mirroring what the ones before it have filled in.
  const int64_t skip = mode == PadMode::kReflect ? 1 : 0;
  Shape done = x.shape();
  for (int axis = 0; axis < y.rank(); ++axis) {
    const int64_t before = IndexAt(frame.input(1), axis);
    const int64_t size = x.dim(axis);
    CopyPlanes(y, origin, done, axis, before - 1 + skip, -1, -before, before);
    CopyPlanes(y, origin, done, axis, size - 1 - skip, -1, size, IndexAt(frame.input(2), axis));
    origin -= before * strides[axis] * element;
    done[axis] = y.dim(axis);
  }
}

bool PadOp::KeepsRowsApart(const Node& node) { return OnlyFirstCarriesBatch(node); }

Value Transpose(Value x, const Shape& order) {
  Shape resolved;
  for (const int64_t axis : order) resolved.push_back(ResolveAxis(axis, order.size()));
  const PerAxis<bool> marked = MarkAxes(order, order.size());
  if (std::count(marked.begin(), marked.end(), false) > 0) {
    Fail<InputError>("{} is not an order of axes", order);
  }
  if (std::is_sorted(resolved.begin(), resolved.end())) {
    return EnsureShape(x, Shape::Filled(order.size(), kAnySize));
  }
  return Emit(TransposeOp{resolved}, {x}, x.dtype());
}

Value MoveAxis(Value x, int from, int to) {
  from = ResolveAxis(from, x.rank());
  Shape order;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis != from) order.push_back(axis);
  }
  order.Insert(ResolveAxis(to, x.rank()), from);
  return Transpose(x, order);
}

Value Concat(const Values& parts, int axis) {
  if (parts.empty()) Fail<InputError>("there is nothing to join");
  if (parts.size() == 1) return parts[0];
  for (const Value part : parts) RequireSameDType(parts[0], part);
  return Emit(ConcatOp{axis}, parts, parts[0].dtype());
}

Value Stack(const Values& parts, int axis) {
  Values expanded;
  for (const Value part : parts) expanded.push_back(ExpandDims(part, axis));
  return Concat(expanded, axis);
}

Value BroadcastTo(Value x, Value shape) {
  return Emit(BroadcastToOp{}, {x, AsIndex(shape)}, x.dtype());
}

Value Fill(Value shape, double value, DType dtype) {
  return BroadcastTo(Scalar(value, dtype), shape);
}

Value ZerosLike(Value x) { return BroadcastTo(Literal(Tensor::Zeros(x.dtype(), {})), ShapeOf(x)); }

Value Tile(Value x, Value counts) { return Emit(TileOp{}, {x, AsIndex(counts)}, x.dtype()); }

Value Repeat(Value x, int axis, int64_t count) {
  if (count == 1) return x;
  axis = ResolveAxis(axis, x.rank());
  std::vector<int64_t> counts(x.rank() + 1, 1);
  counts[axis + 1] = count;
  std::vector<Size> shape;
  shape.reserve(x.rank());
  for (int i = 0; i < x.rank(); ++i) shape.emplace_back(SizeOf(x, i));
  shape[axis] = Mul(shape[axis].value, Int(count));
  return Reshape(Tile(ExpandDims(x, axis + 1), Ints(counts)), shape);
}

Value Pad(Value x, Value before, Value after, PadMode mode, Value fill) {
  RequireSameDType(x, fill);
  if (!fill) fill = Literal(Tensor::Zeros(x.dtype(), {}));
  return Emit(PadOp{mode}, {x, AsIndex(before), AsIndex(after), fill}, x.dtype());
}

}  // namespace vivace
