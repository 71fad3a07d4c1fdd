#pragma once

#include "graph/graph.h"

namespace vivace {

// Ops that rearrange or repeat elements of any dtype. Negative axes count from the end.

// Axis i of the result is axis order[i] of `x`.
Value Transpose(Value x, const Shape& order);
Value MoveAxis(Value x, int from, int to);

Value Concat(const Values& parts, int axis);
Value Stack(const Values& parts, int axis);

// `shape` is an integer vector that `x` must broadcast to.
Value BroadcastTo(Value x, Value shape);
Value Fill(Value shape, double value, DType dtype);
Value ZerosLike(Value x);

// Repeats all of `x` along each axis; `counts` is an integer vector with an entry for each.
Value Tile(Value x, Value counts);
// Repeats each element in place along one axis: a a b b.
Value Repeat(Value x, int axis, int64_t count);

enum class PadMode : uint8_t {
  kConstant,
  kReflect,    // c b | a b c
  kSymmetric,  // b a | a b c
};
// `before` and `after` are integer vectors with an entry for each axis. `fill` is a scalar, or null
// for zero.
Value Pad(Value x, Value before, Value after, PadMode mode = PadMode::kConstant, Value fill = {});

struct TransposeOp {
  static constexpr OpTraits kTraits = {.name = "Transpose"};
  Shape order;  // A permutation, with no negative axes.

  std::string Attributes() const { return ToString(order); }
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  bool KeepsRowsApart(const Node& /*node*/) const { return order[0] == 0; }
};

struct ConcatOp {
  static constexpr OpTraits kTraits = {.name = "Concat"};
  int axis;

  std::string Attributes() const { return std::to_string(axis); }
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  static Dims Contents(const Inference& shapes);
  bool KeepsRowsApart(const Node& node) const;
};

struct BroadcastToOp {
  static constexpr OpTraits kTraits = {.name = "BroadcastTo", .shape_inputs = 0b10};

  static void Infer(Inference& shapes);
  static void Evaluate(Frame& frame);
  static bool KeepsRowsApart(const Node& node);
};

struct TileOp {
  static constexpr OpTraits kTraits = {.name = "Tile", .shape_inputs = 0b10};

  static void Infer(Inference& shapes);
  static void Evaluate(Frame& frame);
  static bool KeepsRowsApart(const Node& /*node*/) { return true; }
};

struct PadOp {
  static constexpr OpTraits kTraits = {.name = "Pad", .shape_inputs = 0b110};
  PadMode mode;

  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  static bool KeepsRowsApart(const Node& node);
};

}  // namespace vivace
