#pragma once

#include <memory>

#include "ops/forest/forest.h"
#include "ops/ragged/rows.h"

namespace vivace {

// Matrices with a row for each example, and for each example and feature a set. A matrix of a kind
// that the forest lacks may have any number of rows.
struct ForestFeatures {
  Value numbers;
  Value booleans;  // The last of the forest's numbers.
  Value categories;
  RaggedRows sets;
  Value set_splits;  // Of the sets into examples.
};
Value SumLeaves(std::shared_ptr<const Forest> forest, const ForestFeatures& features);
// The int32 number, within its tree, of the leaf that each example reaches in each tree.
Value FindLeaves(std::shared_ptr<const Forest> forest, const ForestFeatures& features);

// Inputs: the numbers, the categories, the members of the sets, their splits into sets, and the
// splits of those into examples. Kinds that the forest lacks are not looked at.
struct ForestOp {
  static constexpr OpTraits kTraits = {.name = "Forest"};
  std::shared_ptr<const Forest> forest;
  bool gives_leaves;

  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  bool KeepsRowsApart(const Node& /*node*/) const { return forest->layout().sets.empty(); }

  Forest::Rows RowsOf(const Frame& frame) const;  // Throws InputError.
};

}  // namespace vivace
