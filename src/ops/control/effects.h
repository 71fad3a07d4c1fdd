#pragma once

#include <memory>
#include <string>

#include "graph/graph.h"
#include "graph/state.h"

namespace vivace {

// Ops that run in the order in which they were added, whether or not anything uses their results.

// `id` is the variable's place in Module::variables. A read sees the writes before it.
Value ReadVariable(int id, const Variable& variable);
void WriteVariable(int id, const Variable& variable, Value value);

// The variable that a node reads, or writes, or else -1.
int VariableRead(const Node& node);
int VariableWritten(const Node& node);

// Applies an op that updates its input to a variable where it lies. The inputs are the op's others.
struct UpdateVariableOp {
  static constexpr OpTraits kTraits = {.name = "UpdateVariable", .has_effects = true};
  static constexpr int kInputs = 2;
  int id;
  std::shared_ptr<const Op> update;

  std::string Attributes() const;
  static void Infer(Inference& /*shapes*/) {}
  void Evaluate(Frame& frame) const;
};

// Reads a variable with no copy. The result is valid until the variable next changes.
struct BorrowVariableOp {
  static constexpr OpTraits kTraits = {
      .name = "BorrowVariable", .sized_by_data = true, .has_effects = true};
  int id;
  Shape shape;

  std::string Attributes() const { return std::to_string(id); }
  void Infer(Inference& shapes) const { shapes.Set(0, ToDims(shape)); }
  void Evaluate(Frame& frame) const;
};

// Fails the call with an InputError that has this message, unless every element is true.
void Assert(Value condition, std::string message);

}  // namespace vivace
