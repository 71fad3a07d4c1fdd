#pragma once

#include <vector>

#include "graph/graph.h"

namespace vivace {

// Ops that read or change a shape and move no data. Integers that follow from shapes alone are
// worked out when shapes are bound, so none of these costs anything in a call.

Value ShapeOf(Value x);           // An int64 vector.
Value SizeOf(Value x, int axis);  // An int64 scalar.

// The size that two sizes, which are int64 scalars, broadcast to.
Value BroadcastSizes(Value a, Value b);

// An integer that is known at load, or else computed: a scalar, or in MakeShape also a vector.
struct Size {
  Size(int64_t known) : number(known) {}     // NOLINT(google-explicit-constructor)
  Size(Value computed) : value(computed) {}  // NOLINT(google-explicit-constructor)
  Value ToValue() const;                     // As int64.

  int64_t number = 0;
  Value value;
};

// The parts joined in an int64 vector, as in MakeShape({SizeOf(x, 0), -1}).
Value MakeShape(const std::vector<Size>& parts);

// One size may be -1, and is then worked out. If another is 0, zeros on both sides are passed over,
// as TensorFlow does, so that an empty batch can be flattened.
Value Reshape(Value x, Value shape);
inline Value Reshape(Value x, const std::vector<Size>& shape) {
  return Reshape(x, MakeShape(shape));
}
inline Value Reshape(Value x, std::initializer_list<Size> shape) {
  return Reshape(x, MakeShape(shape));
}

Value ExpandDims(Value x, int axis);
// Removes these axes, which must have size 1. SqueezeAll removes all that do.
Value Squeeze(Value x, const Shape& axes);
Value SqueezeAll(Value x);

// `x`, known from here on to have `declared`'s rank and sizes (other than kAnySize). A call in
// which it does not is an InputError.
Value EnsureShape(Value x, const Shape& declared);

// What ops share whose output has the elements of input 0, in the same order.
struct ViewOp {
  static Dims Contents(const Inference& shapes) { return shapes.contents(0); }
  static bool KeepsRowsApart(const Node& node);
};

struct ShapeOfOp {
  static constexpr OpTraits kTraits = {.name = "Shape", .reads_shape_only = true};

  static void Infer(Inference& shapes);
  static void Evaluate(Frame& frame);
  static Dims Contents(const Inference& shapes) { return shapes.dims(0); }
};

struct BroadcastSizesOp {
  static constexpr OpTraits kTraits = {.name = "BroadcastSizes"};

  static void Infer(Inference& shapes);
  static void Evaluate(Frame& frame);
  static Dims Contents(const Inference& shapes);
};

struct ReshapeOp : ViewOp {
  static constexpr OpTraits kTraits = {.name = "Reshape", .shape_inputs = 0b10, .is_view = true};

  static void Infer(Inference& shapes);
};

struct ExpandDimsOp : ViewOp {
  static constexpr OpTraits kTraits = {.name = "ExpandDims", .is_view = true};
  int axis;

  std::string Attributes() const { return std::to_string(axis); }
  void Infer(Inference& shapes) const;
};

struct SqueezeOp : ViewOp {
  static constexpr OpTraits kTraits = {.name = "Squeeze", .is_view = true};
  Shape axes;  // None stands for every axis of size 1.

  std::string Attributes() const { return ToString(axes); }
  void Infer(Inference& shapes) const;
};

struct EnsureShapeOp : ViewOp {
  static constexpr OpTraits kTraits = {.name = "EnsureShape", .is_view = true};
  Shape declared;

  std::string Attributes() const { return ToString(declared); }
  void Infer(Inference& shapes) const;
};

// Marks the axes in a list, counting negative ones from the end. One given twice is marked once.
PerAxis<bool> MarkAxes(const Shape& axes, int rank);

}  // namespace vivace
