#include "text/split.h"

#include <iterator>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace vivace {
namespace {

TEST(ForEachWord, FindsTheWordsThatAStreamReadsAtEverySize) {
  std::mt19937 random(2);
  for (size_t size = 0; size < 260; ++size) {
    for (const unsigned word_size : {1, 2, 6, 150}) {
      std::string text(size, ' ');
      for (char& byte : text) byte = random() % word_size == 0 ? ' ' : 'a' + random() % 26;
      std::istringstream stream(text);
      const std::vector<std::string> expected(std::istream_iterator<std::string>(stream), {});
      std::vector<std::string> words;
      ForEachWord(text, kAsciiWhitespace, [&](std::string_view word) { words.emplace_back(word); });
      ASSERT_EQ(words, expected) << text;
    }
  }
}

}  // namespace
}  // namespace vivace
