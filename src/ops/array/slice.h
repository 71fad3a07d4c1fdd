#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "ops/array/shape.h"

namespace vivace {

// Slicing, with Python's rules: negative positions count from the end, and a range is cut to fit.

inline constexpr int64_t kToEnd = INT64_MAX;

// x[begin:end:step] along one axis.
Value Slice(Value x, int axis, Size begin, Size end = kToEnd, int64_t step = 1);
// x[position] along one axis, which is dropped. A position out of range is an InputError.
Value At(Value x, int axis, Size position);
Value Reverse(Value x, int axis);

// Into `count` equal parts, or into parts of these sizes, of which one may be -1 for the rest.
Values Split(Value x, int axis, int count);
Values SplitBySizes(Value x, int axis, const std::vector<int64_t>& sizes);
// Into its `count` positions along an axis, which is dropped.
Values Unstack(Value x, int axis, int count);

// One entry of a subscript such as x[0, 1:, ..., None].
struct Index {
  enum Kind : uint8_t { kRange, kPosition, kNewAxis, kEllipsis };

  Kind kind = kRange;
  std::optional<Size> begin;  // Also the position.
  std::optional<Size> end;
  int64_t step = 1;
};
Value Subscript(Value x, const std::vector<Index>& indices);

// Inputs: the tensor, then integer vectors of begins and ends, with an entry for each of `axes`.
struct SliceOp {
  static constexpr OpTraits kTraits = {.name = "Slice", .shape_inputs = 0b110};
  Shape axes;
  Shape steps;

  std::string Attributes() const { return fmt::format("axes={}, steps={}", axes, steps); }
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  Dims Contents(const Inference& shapes) const;
  bool KeepsRowsApart(const Node& node) const;

  // The first element of a result that is not empty, in the input, and the strides from there.
  std::pair<const std::byte*, Shape> Locate(const Frame& frame) const;
};

}  // namespace vivace
