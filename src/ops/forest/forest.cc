#include "ops/forest/forest.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/fail.h"
#include "base/limits.h"

namespace vivace {
namespace {

constexpr size_t kMostNodes = 200'000'000;  // Their offsets fit 32 bits.
constexpr int32_t kKeyedCategories = 30;  // As many as fit a key, below the bit for a missing one.
constexpr int32_t kMissingBit = 1 << kKeyedCategories;

// Keys rise as the numbers do, and lie between INT32_MIN and INT32_MAX, which stand for missing
// ones.
int32_t OrderedBits(float number) {
  const auto bits = std::bit_cast<int32_t>(number);
  return bits < 0 ? -(bits & INT32_MAX) : bits;
}

}  // namespace

Forest::Forest(Layout layout) : layout_(std::move(layout)) {
  column_places_[kMissingIsLow].resize(layout_.numbers, -1);
  column_places_[kMissingIsHigh].resize(layout_.numbers, -1);
  column_places_[kCategory].resize(layout_.categories.size(), -1);
  column_places_[kSet].resize(layout_.sets.size(), -1);
}

void Forest::Add(uint32_t column, int32_t mask, int32_t threshold) {
  if (nodes_.size() >= kMostNodes) Fail<UnsupportedError>("it has over {} nodes", kMostNodes);
  const auto place = static_cast<uint32_t>(nodes_.size() * sizeof(Node));
  const auto leaves = static_cast<uint32_t>(values_.size() / layout_.leaf_width);
  if (path_.empty()) trees_.push_back({place, leaves, 0});
  trees_.back().depth = std::max(trees_.back().depth, depth());
  nodes_.push_back({column, mask, threshold, {place, place}});
}

void Forest::AddSplit(uint32_t column, int32_t mask, int32_t threshold) {
  Add(column, mask, threshold);
  nodes_.back().next[0] += sizeof(Node);
  path_.push_back(nodes_.size() - 1);
}

void Forest::AddLeaf(std::span<const float> values) {
  CheckUnpackedSize((values_.size() + values.size()) * sizeof(float));
  Add(0, 1, static_cast<int32_t>(values_.size() / layout_.leaf_width));
  values_.insert(values_.end(), values.begin(), values.end());
  while (!path_.empty() && nodes_[path_.back()].next[1] != path_.back() * sizeof(Node))
    path_.pop_back();
  if (!path_.empty())
    nodes_[path_.back()].next[1] = static_cast<uint32_t>(nodes_.size() * sizeof(Node));
}

void Forest::AddAtLeast(int number, float threshold, bool if_missing) {
  AddSplit(ColumnFor(if_missing ? kMissingIsHigh : kMissingIsLow, number), -1,
           (std::isnan(threshold) ? INT32_MAX : OrderedBits(threshold)) - 1);
}

void Forest::AddContains(int feature, bool is_set, std::span<const int64_t> members,
                         bool if_missing) {
  const Column column = {is_set ? kSet : kCategory, feature};
  const int32_t count = CategoriesIn(column);
  const size_t first = members_.size();
  int32_t mask = if_missing ? kMissingBit : 0;
  for (const int64_t member : members) {
    if (member < 0 || member >= count) continue;
    if (count <= kKeyedCategories) {
      mask |= 1 << member;
    } else {
      members_.push_back(static_cast<int32_t>(member));
    }
  }
  if (count <= kKeyedCategories)
    return AddSplit(ColumnFor(column.kind, feature), std::max(mask, 1), mask != 0 ? 0 : 1);
  std::ranges::sort(std::span(members_).subspan(first));
  AddTest({column, if_missing, 0, first, members_.size()});
}

void Forest::AddOblique(std::span<const Term> terms, float threshold) {
  AddTest({{kOblique, 0}, false, threshold, terms_.size(), terms_.size() + terms.size()});
  terms_.insert(terms_.end(), terms.begin(), terms.end());
}

void Forest::AddTest(const Test& test) {
  AddSplit(0, 0, static_cast<int32_t>(tests_.size()));
  tests_.push_back(test);
}

uint32_t Forest::ColumnFor(Kind kind, int feature) {
  int& place = column_places_[kind].at(feature);
  if (place < 0) {
    columns_.push_back({kind, feature});
    place = static_cast<int>(columns_.size());  // Column 0 is for the nodes that read none.
  }
  return place;
}

int32_t Forest::CategoriesIn(Column column) const {
  return (column.kind == kSet ? layout_.sets : layout_.categories).at(column.feature);
}

std::span<const int32_t> Forest::CategoriesOf(Column column, const Rows& rows, int64_t row) const {
  if (column.kind == kCategory)
    return {rows.categories + row * std::ssize(layout_.categories) + column.feature, 1};
  const int64_t* splits = rows.member_splits + row * std::ssize(layout_.sets) + column.feature;
  return {rows.members + splits[0], rows.members + splits[1]};
}

// A category that the feature lacks counts as 0, which is for those out of its vocabulary.
int32_t Forest::KeyOf(Column column, const Rows& rows, int64_t row) const {
  if (column.kind <= kMissingIsHigh) {
    const float number = rows.numbers[row * layout_.numbers + column.feature];
    if (std::isnan(number)) return column.kind == kMissingIsHigh ? INT32_MAX : INT32_MIN;
    return OrderedBits(number);
  }
  const std::span<const int32_t> categories = CategoriesOf(column, rows, row);
  if (!categories.empty() && categories[0] == -1) return kMissingBit;
  const auto count = static_cast<uint32_t>(CategoriesIn(column));
  int32_t key = 0;
  for (const uint32_t category : categories) key |= 1 << (category < count ? category : 0);
  return key;
}

void Forest::WriteKeys(const Rows& rows, int64_t row, int32_t* keys, int64_t stride) const {
  *keys = 0;
  for (const Column column : columns_) *(keys += stride) = KeyOf(column, rows, row);
}

bool Forest::Passes(const Test& test, const Rows& rows, int64_t row) const {
  if (test.of.kind == kOblique) {
    const float* numbers = rows.numbers + row * layout_.numbers;
    float sum = 0;
    for (const Term& term : std::span(terms_).subspan(test.first, test.last - test.first))
      sum +=
          term.weight * (std::isnan(numbers[term.number]) ? term.if_missing : numbers[term.number]);
    return sum >= test.threshold;
  }
  const std::span<const int32_t> categories = CategoriesOf(test.of, rows, row);
  if (!categories.empty() && categories[0] == -1) return test.if_missing;
  const int32_t count = CategoriesIn(test.of);
  const auto members = std::span(members_).subspan(test.first, test.last - test.first);
  return std::ranges::any_of(categories, [&](int32_t category) {
    return std::ranges::binary_search(members, category >= 0 && category < count ? category : 0);
  });
}

// Calls `reach(row, tree, leaves, count)` with the leaves that a row reaches in `count` trees from
// `tree` on. Each row meets the trees in order.
template <bool kHasTests, typename Reach>
void Forest::Walk(const Rows& rows, int32_t* keys, Reach reach) const {
  constexpr int kShallow = 6;  // Steps after which it pays to ask whether all have arrived.
  const auto node_at =
      [nodes = reinterpret_cast<const std::byte*>(nodes_.data())](size_t offset) -> const Node& {
    return *reinterpret_cast<const Node*>(nodes + offset);
  };
  const int64_t width = key_count();
  for (int64_t first = 0; first < rows.count; first += kBlock) {
    const int64_t last = std::min(first + kBlock, rows.count);
    for (int64_t row = first; row < last; ++row)
      WriteKeys(rows, row, keys + (row - first) * width, 1);
    for (int64_t tree = 0; tree < tree_count(); tree += kLanes) {
      const int count = static_cast<int>(std::min<int64_t>(kLanes, tree_count() - tree));
      uint32_t roots[kLanes];
      int depth = 0;
      for (int lane = 0; lane < kLanes; ++lane) {
        const Tree& own = trees_[tree + std::min(lane, count - 1)];
        roots[lane] = own.root;
        depth = std::max(depth, own.depth);
      }
      const int32_t* own_keys = keys;
      for (int64_t row = first; row < last; ++row, own_keys += width) {
        size_t at[kLanes];
#pragma GCC unroll 8
        for (int lane = 0; lane < kLanes; ++lane) at[lane] = roots[lane];
        const auto next = [&](size_t offset) {
          const Node& node = node_at(offset);
          if (kHasTests && node.mask == 0)
            return node.next[Passes(tests_[node.threshold], rows, row)];
          return node.next[(own_keys[node.column] & node.mask) > node.threshold];
        };
        int step = 0;
        for (; step < std::min(depth, kShallow); ++step) {
#pragma GCC unroll 8
          for (int lane = 0; lane < kLanes; ++lane) at[lane] = next(at[lane]);
        }
        for (size_t moved = 1; step < depth && moved != 0; ++step) {
          moved = 0;
#pragma GCC unroll 8
          for (int lane = 0; lane < kLanes; ++lane) {
            const size_t before = std::exchange(at[lane], next(at[lane]));
            moved |= before ^ at[lane];
          }
        }
        uint32_t leaves[kLanes];
#pragma GCC unroll 8
        for (int lane = 0; lane < kLanes; ++lane) leaves[lane] = node_at(at[lane]).threshold;
        reach(row, tree, leaves, count);
      }
    }
  }
}

void Forest::Sum(const Rows& rows, int32_t* keys, float* sums) const {
  const int64_t sum_count = layout_.sums;
  const int64_t width = layout_.leaf_width;
  const float* const values = values_.data();
  std::fill_n(sums, rows.count * sum_count, 0.0F);
  const auto add = [=](int64_t row, int64_t tree, const uint32_t* leaves, int count) {
    float* const own = sums + row * sum_count;
    if (sum_count == 1) {
      float sum = *own;
#pragma GCC unroll 8
      for (int i = 0; i < kLanes; ++i) sum += i < count ? values[leaves[i]] : 0;
      *own = sum;
    } else if (width == 1) {
      for (int64_t i = 0, turn = tree % sum_count; i < count; ++i) {
        own[turn] += values[leaves[i]];
        if (++turn == sum_count) turn = 0;
      }
    } else {
      for (int i = 0; i < count; ++i) {
        for (int64_t k = 0; k < width; ++k) own[k] += values[leaves[i] * width + k];
      }
    }
  };
  tests_.empty() ? Walk<false>(rows, keys, add) : Walk<true>(rows, keys, add);
}

void Forest::FindLeaves(const Rows& rows, int32_t* keys, int32_t* leaves) const {
  Walk<true>(rows, keys, [&](int64_t row, int64_t tree, const uint32_t* found, int count) {
    for (int i = 0; i < count; ++i) {
      leaves[row * tree_count() + tree + i] =
          static_cast<int32_t>(found[i] - trees_[tree + i].first_leaf);
    }
  });
}

}  // namespace vivace
