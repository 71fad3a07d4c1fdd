#include "text/key_index.h"

#include <map>
#include <random>
#include <string>

#include <gtest/gtest.h>

namespace vivace {
namespace {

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
  for (int i = 0; i < 20000; ++i) {
    const std::string key = word();
    ASSERT_EQ(index.Find(key), positions.contains(key) ? positions[key] : KeyIndex::kAbsent);
  }
}

TEST(KeyIndex, FindsIntegersIncludingZero) {
  const KeyIndex index(Tensor::Of<int64_t>({3}, {INT64_MIN, 0, -1}));
  EXPECT_EQ(index.Find(INT64_MIN), 0);
  EXPECT_EQ(index.Find(int64_t{0}), 1);
  EXPECT_EQ(index.Find(int64_t{-1}), 2);
  EXPECT_EQ(index.Find(int64_t{1}), KeyIndex::kAbsent);
}

TEST(KeyIndex, AnEmptyOneFindsNothing) { EXPECT_EQ(KeyIndex().Find(""), KeyIndex::kAbsent); }

}  // namespace
}  // namespace vivace
