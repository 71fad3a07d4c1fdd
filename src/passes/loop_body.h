#pragma once

#include <unordered_map>
#include <vector>

#include "graph/graph.h"

namespace vivace {

// The body of a LoopOp, as a rule in the graph around it sees it. The values that these functions
// take are the body's; those called outer are built in, or belong to, the graph around.
class LoopBody {
 public:
  explicit LoopBody(const Node& loop) : loop_(loop), body_(*loop.subgraphs[0]) {}

  // The carried values.
  int count() const { return static_cast<int>(loop_.outputs.size()); }
  Value initial(int i) const { return loop_.input(1 + i); }  // Outer.
  Value current(int i) const { return body_.input(i); }
  Value next(int i) const { return body_.outputs[1 + i]; }
  int PlaceOf(Value current) const;  // -1 unless it is one of those.

  // Whether `value` is the number of the turn: 0, 1, and so on.
  bool IsCounter(Value value) const;
  // Outer integers, such that the loop runs while the counter is below them all. Empty if it ends
  // in any other way.
  Values Limits();

  // The outer twin of a value that is the same in every turn, else null.
  Value Invariant(Value value) { return Lift(value, 0); }
  // The outer tensor of which `value` is, in each turn, the row of that number. Else null.
  Value Scanned(Value value);

 private:
  Value Lift(Value value, int depth);
  bool IsNextCount(Value value) const;

  const Node& loop_;
  const Graph& body_;
  std::unordered_map<const ValueInfo*, Value> lifted_;
};

}  // namespace vivace
