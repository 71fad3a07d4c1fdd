#include "vivace/tokenizer.h"

#include <gtest/gtest.h>

#include "support/errors.h"

namespace vivace {
namespace {

using testing::ElementsAre;

constexpr std::string_view kSaved = R"({"class_name": "Tokenizer", "config": {"num_words": 4,
    "filters": ",!", "lower": true, "split": " ", "oov_token": "?",
    "word_index": "{\"?\": 1, \"the\": 2, \"cat\": 3, \"hat\": 4}"}})";

TEST(Tokenizer, GivesRareAndUnknownWordsTheIdOfTheOovToken) {
  const std::string texts[] = {"The cat,the hat! Dog", ""};
  EXPECT_THAT(Tokenizer::FromBytes(kSaved).TextsToSequences(texts),
              ElementsAre(Sequence{2, 3, 2, 1, 1}, Sequence{}));
}

TEST(Tokenizer, TakesTextsOfManyWords) {
  std::string text;
  Sequence expected;
  for (int i = 0; i < 500; ++i) {
    text += i % 3 == 0 ? "cat " : "the ";
    expected.push_back(i % 3 == 0 ? 3 : 2);
  }
  Sequence ids;
  Tokenizer::FromBytes(kSaved).AppendText(text, ids);
  EXPECT_EQ(ids, expected);
}

TEST(PadSequences, FillsAndCutsAtTheFrontByDefault) {
  const Sequence rows[] = {{1, 2, 3}, {4}};
  const Tensor padded = PadSequences(rows, {.maxlen = 2});
  EXPECT_EQ(padded.shape(), Shape({2, 2}));
  EXPECT_THAT(Sequence(padded.data<int32_t>(), padded.data<int32_t>() + 4),
              ElementsAre(2, 3, 0, 4));
  EXPECT_EQ(PadSequences(rows).shape(), Shape({2, 3}));
  EXPECT_FAILS(InputError, "negative", PadSequences(rows, {.maxlen = -1}));
}

}  // namespace
}  // namespace vivace
