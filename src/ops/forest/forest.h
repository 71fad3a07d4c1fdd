#pragma once

#include <memory>
#include <span>
#include <vector>

#include "ops/ragged/rows.h"

namespace vivace {

// Decision trees. Add each tree's nodes depth first: a split, all that lies where its condition
// fails, and then all where it holds. After that it is immutable, and threads share it.
//
// Nearly every condition becomes `(key & mask) >= threshold`, on a 32-bit key made once for each
// row: a number's bits in rising order, or a bit for each category. So a step down a tree has no
// branch, and eight trees are walked at once, which hides the wait for each node.
class Forest {
 public:
  struct Layout {
    int numbers = 0;                  // Features that are floats, with NaN for a missing one.
    std::vector<int32_t> categories;  // For each such feature, how many it has. -1 is missing.
    std::vector<int32_t> sets;        // The same, of features that have any number of categories.
    int sums = 1;
    int leaf_width = 1;  // `sums`, or 1: the trees then take turns at the sums.
  };
  struct Term {
    int number;
    float weight;
    float if_missing;
  };
  struct Rows {
    int64_t count;
    const float* numbers;
    const int32_t* categories;
    const int32_t* members;  // Of all the sets.
    const int64_t* member_splits;
  };

  explicit Forest(Layout layout);

  void AddLeaf(std::span<const float> values);
  void AddAtLeast(int number, float threshold, bool if_missing);
  void AddContains(int feature, bool is_set, std::span<const int64_t> members, bool if_missing);
  void AddOblique(std::span<const Term> terms, float threshold);

  const Layout& layout() const { return layout_; }
  int64_t tree_count() const { return std::ssize(trees_); }
  int depth() const { return static_cast<int>(path_.size()); }  // Of the next node to be added.

  // `keys` is scratch memory of scratch_size() elements.
  size_t scratch_size() const { return kBlock * (columns_.size() + 1); }
  void Sum(const Rows& rows, uint32_t* keys, float* sums) const;
  void FindLeaves(const Rows& rows, uint32_t* keys, int32_t* leaves) const;

 private:
  static constexpr int64_t kBlock = 64;  // Rows that share one pass over the nodes.
  static constexpr int kLanes = 8;

  // A leaf leads to itself, and its threshold is its number. With a mask of 0 the threshold is the
  // place of a Test.
  struct Node {
    uint32_t column;
    uint32_t mask;
    uint32_t threshold;
    uint32_t next[2];
  };
  struct Tree {
    uint32_t root;
    uint32_t first_leaf;
    int depth;
  };
  enum Kind : uint8_t { kMissingIsLow, kMissingIsHigh, kCategory, kSet, kOblique };
  struct Column {
    Kind kind;
    int feature;
  };
  // A condition that fits no key. `first` and `last` are places in `terms_`, or else in `members_`,
  // which is sorted between them.
  struct Test {
    Column of;
    bool if_missing;
    float threshold;
    size_t first;
    size_t last;
  };

  void Add(uint32_t column, uint32_t mask, uint32_t threshold);
  void AddSplit(uint32_t column, uint32_t mask, uint32_t threshold);
  void AddTest(const Test& test);
  uint32_t ColumnFor(Kind kind, int feature);
  int32_t CategoriesIn(Column column) const;
  std::span<const int32_t> CategoriesOf(Column column, const Rows& rows, int64_t row) const;
  uint32_t KeyOf(Column column, const Rows& rows, int64_t row) const;
  bool Passes(const Test& test, const Rows& rows, int64_t row) const;
  template <bool kHasTests, typename Reach>
  void Walk(const Rows& rows, uint32_t* keys, Reach reach) const;

  Layout layout_;
  std::vector<Node> nodes_;
  std::vector<Tree> trees_;
  std::vector<float> values_;
  std::vector<Column> columns_;
  std::vector<int> column_places_[kOblique];  // By kind and feature, or -1.
  std::vector<Test> tests_;
  std::vector<Term> terms_;
  std::vector<int32_t> members_;
  std::vector<uint32_t> path_;  // The splits above the next node.
};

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

}  // namespace vivace
