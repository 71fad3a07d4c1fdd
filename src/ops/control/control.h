#pragma once

#include <functional>
#include <vector>

#include "graph/graph.h"

namespace vivace {

// Loops and branches. The functions given here build subgraphs, and may use any outer value.

// While `condition` of the carried values, a single bool, holds, replaces them by `body` of them.
// Their shapes may change from turn to turn. Each function is called a few times, until what is
// known of the shapes settles, so it should do nothing but build. A value that the body passes on
// unchanged is not carried at all: a constant is then still a constant inside.
Values While(const Values& initial, const std::function<Value(const Values&)>& condition,
             const std::function<Values(const Values&)>& body);

// The results of the branch that an integer scalar picks, or of the last if it is out of range.
// Where the choice is known at load, only that branch is built.
using Branch = std::function<Values()>;
Values Case(Value index, const std::vector<Branch>& branches);
Values If(Value condition, const Branch& then_branch, const Branch& else_branch);

// `rows` with row `index` replaced, in place where that is safe: how a loop fills a list. If `rows`
// has no elements yet, only its length counts, and the other rows become zeros of `row`'s shape.
Value SetRow(Value rows, Value index, Value row);

// Inputs: whether to enter, the carried values, then the body's captures. The body takes the
// carried values and its captures, and returns whether to go on, then the new carried values. Those
// are the outputs.
struct LoopOp {
  static constexpr OpTraits kTraits = {.name = "Loop", .sized_by_data = true};

  static void Infer(Inference& /*shapes*/) {}
  static void Evaluate(Frame& frame);
};

// Inputs: the index, then the captures of each branch in turn.
struct CaseOp {
  static constexpr OpTraits kTraits = {.name = "Case", .sized_by_data = true};
  std::vector<int> first_inputs;  // For each branch.

  static std::string Attributes() { return ""; }
  static void Infer(Inference& /*shapes*/) {}
  void Evaluate(Frame& frame) const;
};

struct SetRowOp {
  static constexpr OpTraits kTraits = {.name = "SetRow", .updates_input = true};

  static void Infer(Inference& shapes);
  static void Evaluate(Frame& frame);
};

}  // namespace vivace
