#include "text/key_index.h"

#include <map>
#include <random>
#include <string>

#include <gtest/gtest.h>

namespace vivace {
namespace {

template <typename Key>
std::vector<int32_t> Positions(const KeyIndex& index, const std::vector<Key>& keys) {
  std::vector<int32_t> positions(keys.size());
  index.Find<Key>(keys, positions.data());
  return positions;
}

// Two letters, one of them the zero byte, make keys that differ in a single place or in size alone.
TEST(KeyIndex, FindsWhatAMapFinds) {
  std::mt19937 random(1);
  const auto word = [&] {
    std::string text(random() % 20, '\0');
    for (char& letter : text) letter = random() % 4 == 0 ? 'a' : '\0';
    return text;
  };
  std::vector<std::string> keys;
  std::map<std::string, int64_t> positions;
  for (int64_t i = 0; i < 3000; ++i) positions.emplace(keys.emplace_back(word()), i);
  const KeyIndex index(Tensor::OfStrings({3000}, keys));
  EXPECT_EQ(index.distinct_count(), std::ssize(positions));
  std::vector<std::string> wanted;
  std::vector<int32_t> expected;
  for (int i = 0; i < 20000; ++i) {
    const std::string& key = wanted.emplace_back(word());
    expected.push_back(positions.contains(key) ? positions[key] : KeyIndex::kAbsent);
  }
  EXPECT_EQ(Positions<std::string_view>(index, {wanted.begin(), wanted.end()}), expected);
}

TEST(KeyIndex, FindsIntegersIncludingZero) {
  const KeyIndex index(Tensor::Of<int64_t>({3}, {INT64_MIN, 0, -1}));
  EXPECT_EQ(Positions<int64_t>(index, {-1, 0, 1, INT64_MIN}),
            std::vector({2, 1, KeyIndex::kAbsent, 0}));
}

TEST(KeyIndex, AnEmptyOneFindsNothing) {
  const KeyIndex index(Tensor::Zeros(DType::kString, {0}));
  EXPECT_EQ(Positions<std::string_view>(index, {""}), std::vector({KeyIndex::kAbsent}));
}

}  // namespace
}  // namespace vivace
