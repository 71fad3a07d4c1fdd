#pragma once

#include "graph/graph.h"

namespace vivace {

// Ops that pick elements, of any dtype, by position.

enum class OutOfRange : uint8_t {
  kError,         // Any index outside [0, size) is an InputError that quotes it.
  kCountFromEnd,  // As in Python: -1 is the last, and anything outside [-size, size) an error.
};

struct GatherOptions {
  int axis = 0;
  int batch_axes = 0;  // How many leading axes the table and the indices share.
  OutOfRange out_of_range = OutOfRange::kError;
};
// The result has the table's shape, with `axis` replaced by the indices' axes after the shared
// ones.
Value Gather(Value table, Value indices, const GatherOptions& options = {});

// The last axis of `indices` holds positions in the leading axes of `table`.
Value GatherNd(Value table, Value indices);

// The positions of the true or non-zero elements, in order: int64, of shape (count, rank).
Value Where(Value condition);

struct GatherOp : GatherOptions {
  static constexpr OpTraits kTraits = {.name = "Gather"};

  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  Dims Contents(const Inference& shapes) const;
  bool KeepsRowsApart(const Node& node) const;

  // Writes each index as a position in the table, or throws InputError.
  void CheckIndices(const Frame& frame, int64_t* positions) const;
};

struct GatherNdOp {
  static constexpr OpTraits kTraits = {.name = "GatherNd"};

  static void Infer(Inference& shapes);
  static void Evaluate(Frame& frame);
};

struct WhereOp {
  static constexpr OpTraits kTraits = {.name = "Where", .sized_by_data = true};

  static void Infer(Inference& shapes);
  static void Evaluate(Frame& frame);
};

// `index` as a position below `size`, or an InputError.
[[noreturn]] void ThrowIndexOutOfRange(int64_t index, int64_t size);
inline int64_t CheckedIndex(int64_t index, int64_t size, OutOfRange rule = OutOfRange::kError) {
  const int64_t position = index < 0 && rule == OutOfRange::kCountFromEnd ? index + size : index;
  if (position < 0 || position >= size) ThrowIndexOutOfRange(index, size);
  return position;
}

// For ops whose `indices` are as GatherNd's: the shape of what they pick from `table`, if its rank
// is known; and the row-major place, in the table's leading axes, of the position in one row.
std::optional<Dims> PickedDims(const Dims& table, const Dims& indices);
int64_t PickedPlace(const Shape& table, const TensorView& indices, int64_t row);

}  // namespace vivace
