#pragma once

#include <optional>
#include <unordered_map>

#include "graph/graph.h"

namespace vivace {

class Rewriter;

// How to compute a symbolic size during a sweep without a further use of any intermediate tensor,
// which would keep that from being fused. Sizes come from the graph's inputs and from Shape ops
// that are there already, or are products and broadcasts of such.
class Sizes {
 public:
  Sizes(const Graph& graph, const Rewriter& rewriter);

  // For the rewriter: of every node that it visits, and of those that stay.
  void NoteFactors(const Node& node);
  void NoteShape(const Node& node);

  bool Knows(Dim size) const;
  // An int64 vector. Each size must be known to this class, or be one of `x`'s.
  Value ShapeFor(const Dims& dims, Value x = {}) const;
  // Whether the elements of a tensor with dims `from` can be viewed with dims `to`; and that view.
  bool CanView(const Dims& from, const Dims& to) const;
  Value ViewAs(Value x, const Dims& dims) const;

 private:
  struct Source {
    Value value;  // An input of the graph, or the result of a Shape op.
    int axis;
  };

  const Source* SourceOf(Dim size) const;
  // What to multiply, by way of a reshape that was noted or of a run of `own`. Empty if unknown.
  Dims FactorsOf(Dim size, const Dims& own) const;
  bool Knows(Dim size, const Dims& own, int depth) const;
  Value Compute(Dim size, Value x) const;

  const Rewriter& rewriter_;
  // By the codes of symbols.
  std::unordered_map<int64_t, Source> sources_;
  std::unordered_map<int64_t, Dims> factors_;
};

}  // namespace vivace
