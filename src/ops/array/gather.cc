#include "ops/array/gather.h"

#include <algorithm>
#include <cstring>

#include "ops/common.h"
#include "ops/math/unary.h"
#include "ops/strided.h"

namespace vivace {
namespace {

// A copy of a size that the compiler knows is a single move.
void CopyRow(const std::byte* from, size_t size, std::byte* to) {
  if (size == 4) {
    std::memcpy(to, from, 4);
  } else if (size == 8) {
    std::memcpy(to, from, 8);
  } else {
    CopyBytes(from, size, to);
  }
}

}  // namespace

void ThrowIndexOutOfRange(int64_t index, int64_t size) {
  if (size > 0 && (index == INT32_MIN || index == INT64_MIN)) {  // What a cast makes of those.
    Fail<InputError>("an index is NaN or too large for its type: it must be from 0 to {}",
                     size - 1);
  }
  if (size == 0) Fail<InputError>("index {} is out of range: there is nothing to pick from", index);
  Fail<InputError>("index {} is out of range: it must be from 0 to {}", index, size - 1);
}

std::string GatherOp::Attributes() const {
  return fmt::format("axis={}, batch_axes={}{}", axis, batch_axes,
                     out_of_range == OutOfRange::kCountFromEnd ? ", from_end" : "");
}

void GatherOp::Infer(Inference& shapes) const {
  const Dims table = shapes.dims(0);
  const Dims indices = shapes.dims(1);
  const int along = ResolveAxis(axis, table.size());
  std::optional<Dims> result;
  if (batch_axes >= 0 && batch_axes <= std::min(along, indices.size())) {
    result = Unify(table.Sub(0, batch_axes), indices.Sub(0, batch_axes));
  }
  if (!result) {
    Fail<InputError>("shapes {} and {} do not share {} axes before axis {}", table, indices,
                     batch_axes, axis);
  }
  result->Append(table.Sub(batch_axes, along));
  result->Append(indices.From(batch_axes));
  result->Append(table.From(along + 1));
  shapes.Set(0, *result);
}

void GatherOp::CheckIndices(const Frame& frame, int64_t* positions) const {
  const int64_t length = frame.input(0).dim(ResolveAxis(axis, frame.input(0).rank()));
  Visit<int32_t, int64_t>(frame.input(1).dtype(), [&]<typename T>(T) {
    for (const T index : frame.input(1).values<const T>())
      *positions++ = CheckedIndex(index, length, out_of_range);
  });
}

void GatherOp::Evaluate(Frame& frame) const {
  const TensorView& table = frame.input(0);
  const TensorView& indices = frame.input(1);
  const int along = ResolveAxis(axis, table.rank());
  const AroundAxis around(table.shape(), along);
  const int64_t per_batch = SizeBetween(table.shape(), batch_axes, along);
  const int64_t count = SizeBetween(indices.shape(), batch_axes, indices.rank());
  const size_t row = around.inner * SizeOf(table.dtype());
  if (count == 0) return;
  std::byte* out = frame.output().bytes();
  Visit<int32_t, int64_t>(indices.dtype(), [&]<typename T>(T) {
    for (int64_t outer = 0; outer < around.outer; ++outer) {
      const std::byte* rows = table.bytes() + outer * around.length * row;
      const T* picks = indices.data<T>() + (batch_axes > 0 ? outer / per_batch * count : 0);
      for (int64_t i = 0; i < count; ++i, out += row) {
        CopyRow(rows + CheckedIndex(picks[i], around.length, out_of_range) * row, row, out);
      }
    }
  });
}

Dims GatherOp::Contents(const Inference& shapes) const {
  const Dims table = shapes.contents(0);
  const int64_t lowest = out_of_range == OutOfRange::kCountFromEnd ? -table.size() : 0;
  Dims picked;
  for (const Dim index : shapes.contents(1)) {
    const bool valid = index.known() && index.value() >= lowest && index.value() < table.size();
    picked.push_back(valid ? table[ResolveAxis(index.value(), table.size())] : Dim());
  }
  return picked;
}

bool GatherOp::KeepsRowsApart(const Node& node) const {
  if (batch_axes > 0) return true;
  if (!CarriesBatch(node, 0)) return ResolveAxis(axis, node.input(0).rank()) == 0;
  return WorksWithinRows(node, axis);
}

std::optional<Dims> PickedDims(const Dims& table, const Dims& indices) {
  if (indices.empty() || (indices.back().known() && indices.back().value() > table.size())) {
    Fail<InputError>("indices of shape {} do not fit a tensor of shape {}", indices, table);
  }
  if (!indices.back().known()) return std::nullopt;
  Dims picked = indices.Sub(0, indices.size() - 1);
  picked.Append(table.From(static_cast<int>(indices.back().value())));
  return picked;
}

int64_t PickedPlace(const Shape& table, const TensorView& indices, int64_t row) {
  const int64_t depth = indices.dim(-1);
  int64_t place = 0;
  for (int axis = 0; axis < depth; ++axis) {
    place = place * table[axis] + CheckedIndex(IndexAt(indices, row * depth + axis), table[axis]);
  }
  return place;
}

void GatherNdOp::Infer(Inference& shapes) {
  if (const auto picked = PickedDims(shapes.dims(0), shapes.dims(1))) shapes.Set(0, *picked);
}

void GatherNdOp::Evaluate(Frame& frame) {
  const TensorView& table = frame.input(0);
  const TensorView& indices = frame.input(1);
  if (frame.output().size() == 0) return;
  const int64_t count = SizeBetween(indices.shape(), 0, indices.rank() - 1);
  const size_t row = frame.output().byte_size() / count;
  for (int64_t i = 0; i < count; ++i) {
    CopyRow(table.bytes() + PickedPlace(table.shape(), indices, i) * row, row,
            frame.output().bytes() + i * row);
  }
}

void WhereOp::Infer(Inference& shapes) {
  shapes.Set(0, {Dim(), shapes.ranked(0) ? Dim(shapes.dims(0).size()) : Dim()});
}

void WhereOp::Evaluate(Frame& frame) {
  const TensorView& condition = frame.input(0);
  const auto flags = condition.values<const bool>();
  const Shape shape = {std::count(flags.begin(), flags.end(), true), condition.rank()};
  auto* out = frame.Allocate(0, shape).data<int64_t>();
  Shape index = Shape::Filled(condition.rank(), 0);
  for (const bool flag : flags) {
    if (flag) out = std::copy(index.begin(), index.end(), out);
    NextIndex(index, condition.shape());
  }
}

Value Gather(Value table, Value indices, const GatherOptions& options) {
  return Emit(GatherOp{options}, {table, AsIndex(indices)}, table.dtype());
}

Value GatherNd(Value table, Value indices) {
  return Emit(GatherNdOp{}, {table, AsIndex(indices)}, table.dtype());
}

Value Where(Value condition) {
  return Emit(WhereOp{}, {Cast(condition, DType::kBool)}, DType::kInt64);
}

}  // namespace vivace
