#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace vivace {

// Decision trees. Add each tree's nodes depth first: a split, all that lies where its condition
// fails, and then all where it holds. After that it is immutable, and threads share it.
//
// Nearly every condition becomes `(key & mask) > threshold`, on a 32-bit key made once for each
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
  // A leaf leads to itself, and its threshold is its number. With a mask of 0 the threshold is the
  // place of a Test.
  struct Node {
    uint32_t column;
    int32_t mask;
    int32_t threshold;
    uint32_t next[2];  // Like a root, an offset in bytes.
  };
  struct Tree {
    uint32_t root;
    uint32_t first_leaf;
    int depth;
  };

  explicit Forest(Layout layout);

  void AddLeaf(std::span<const float> values);
  void AddAtLeast(int number, float threshold, bool if_missing);
  void AddContains(int feature, bool is_set, std::span<const int64_t> members, bool if_missing);
  void AddOblique(std::span<const Term> terms, float threshold);

  const Layout& layout() const { return layout_; }
  int64_t tree_count() const { return std::ssize(trees_); }
  int depth() const { return static_cast<int>(path_.size()); }  // Of the next node to be added.

  // For a kernel that walks the trees in its own way.
  bool AllFitKeys() const { return tests_.empty(); }
  std::span<const Tree> trees() const { return trees_; }
  std::span<const Node> nodes() const { return nodes_; }
  bool IsLeaf(size_t node) const { return nodes_[node].next[0] == node * sizeof(Node); }
  const float* values() const { return values_.data(); }  // Of each leaf in turn.
  int64_t key_count() const { return std::ssize(columns_) + 1; }
  void WriteKeys(const Rows& rows, int64_t row, int32_t* keys, int64_t stride) const;

  // `keys` is scratch memory of scratch_size() elements.
  size_t scratch_size() const { return kBlock * key_count(); }
  void Sum(const Rows& rows, int32_t* keys, float* sums) const;
  void FindLeaves(const Rows& rows, int32_t* keys, int32_t* leaves) const;

 private:
  static constexpr int64_t kBlock = 64;  // Rows that share one pass over the nodes.
  static constexpr int kLanes = 8;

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

  void Add(uint32_t column, int32_t mask, int32_t threshold);
  void AddSplit(uint32_t column, int32_t mask, int32_t threshold);
  void AddTest(const Test& test);
  uint32_t ColumnFor(Kind kind, int feature);
  int32_t CategoriesIn(Column column) const;
  std::span<const int32_t> CategoriesOf(Column column, const Rows& rows, int64_t row) const;
  int32_t KeyOf(Column column, const Rows& rows, int64_t row) const;
  bool Passes(const Test& test, const Rows& rows, int64_t row) const;
  template <bool kHasTests, typename Reach>
  void Walk(const Rows& rows, int32_t* keys, Reach reach) const;

  Layout layout_;
  std::vector<Node> nodes_;
  std::vector<Tree> trees_;
  std::vector<float> values_;
  std::vector<Column> columns_;
  std::vector<int> column_places_[kOblique];  // By kind and feature, or -1.
  std::vector<Test> tests_;
  std::vector<Term> terms_;
  std::vector<int32_t> members_;
  std::vector<size_t> path_;  // The splits above the next node.
};

}  // namespace vivace
